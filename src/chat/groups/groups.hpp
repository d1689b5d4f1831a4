#pragma once

#include <string>

#include "chat/state.hpp"

namespace bida::chat {

/// A group's `name`, `data` and `owner` as JSON fields, where it has them.
std::string group_fields(State& state, const ChatState& chat);

}  // namespace bida::chat
