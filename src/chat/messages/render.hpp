#pragma once

// How messages look as JSON. A body is a run of fields without braces, spliced into a frame as it is.

#include <string>

#include "chat/state.hpp"
#include "protocol/request.hpp"

namespace bida::chat {

/// The body of the event that makes revision `rev` of a message: `message` for 0, `edited` after that. Without
/// `content` it is what remains of that body after a recall.
protocol::ObjectWriter revision_body(const Message& message, std::uint64_t rev, const protocol::Content* content);

/// A message as it is now, as `history` shows it.
std::string message_json(store::Source& source, const Message& message);

}  // namespace bida::chat
