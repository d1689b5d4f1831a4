#pragma once

#include "chat/rules.hpp"

namespace bida::chat {

/// Says where the message is that `query.from` sent under `context.id`. It reads a bounded part of the store, and ends
/// the page early rather than read more.
Outcome trace(const Context& context, const protocol::Trace& query);

}  // namespace bida::chat
