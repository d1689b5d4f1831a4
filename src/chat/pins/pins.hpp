#pragma once

#include <optional>
#include <string>

#include "chat/state.hpp"

namespace bida::chat {

/// The pinned messages that a member can see, as a JSON array of `seq`. Nothing if there are none.
std::optional<std::string> pins_json(const Chat& chat, const Member& member);

/// Pins or unpins a message, unless it is so already, and tells the members who can see it.
void set_pinned(State& state, ChatState& chat, std::uint64_t seq, bool on);

}  // namespace bida::chat
