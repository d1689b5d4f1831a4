#pragma once

// Putting a chat's events into its members' inboxes.

#include <string>

#include "chat/access.hpp"

namespace bida::chat {

/// Appends `event` to one user's inbox, under the name by which that user knows the chat. Gives its `pos`.
std::uint64_t tell(State& state, const ChatState& chat, const std::string& user, const Event& event);
void tell_members(State& state, ChatState& chat, const Event& event);
/// Tells the members who can see message `seq`.
void tell_viewers(State& state, ChatState& chat, std::uint64_t seq, const Event& event);

}  // namespace bida::chat
