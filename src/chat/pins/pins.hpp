#pragma once

#include <optional>
#include <string>

#include "chat/state.hpp"

namespace bida::chat {

/// The pinned messages that a member with that `first_seq` can see, as a JSON array of `seq`. Nothing if there are
/// none.
std::optional<std::string> pins_json(const std::vector<std::uint64_t>& pins, std::uint64_t first_seq);
/// The same as the fields of an `updated` event.
std::string pins_update(const std::vector<std::uint64_t>& pins, std::uint64_t first_seq);

/// Pins or unpins a message, unless it is so already, and tells the members who can see it.
void set_pinned(State& state, ChatState& chat, std::uint64_t seq, bool on);

}  // namespace bida::chat
