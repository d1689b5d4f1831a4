#pragma once

// Putting a chat's events into its members' inboxes, or for a large group into its log.

#include <string>

#include "chat/access.hpp"

namespace bida::chat {

/// Appends `event` to one member's inbox, under the name by which that user knows the chat, and behind all that the
/// chat has had so far. Gives its `pos`.
std::uint64_t tell(State& state, ChatState& chat, Member& member, const Event& event);
void tell_members(State& state, ChatState& chat, const Event& event);
/// Tells the members who can see message `seq`.
void tell_viewers(State& state, ChatState& chat, std::uint64_t seq, const Event& event);
/// Tells of a new message, which each member's chat list and unread count then show. `sender` is null if that is no
/// member.
void tell_message(State& state, ChatState& chat, Member* sender, const Event& event);

/// The fields of an `updated` event that sets those of `set`: in the message `seq`, or with 0 in the chat's entry.
std::string update_fields(const protocol::ObjectWriter& set, std::uint64_t seq = 0);

}  // namespace bida::chat
