#pragma once

// What owners, moderators and readers may do. A **reader** is a member who is neither of the others, in a group where
// not all may write. Readers are hidden from each other.

#include <optional>

#include "chat/access.hpp"

namespace bida::chat {

inline bool is_reader(const Chat& chat, const Member& member) {
  return chat.writers != protocol::Writers::all && !member.moderator && member.user != chat.owner;
}

inline bool may_see_member(const Chat& chat, const Member& viewer, const Member& member) {
  return !is_reader(chat, viewer) || !is_reader(chat, member) || viewer.user == member.user;
}

/// Whether the actor is the group's owner or an admin.
bool may_manage(const Actor& actor, const Access& access);
/// The same, or one of its moderators.
bool may_moderate(const Actor& actor, const Access& access);
/// The refusal for an actor who is not among the chat's writers.
std::optional<protocol::Error> check_is_writer(const Actor& actor, const Access& access);

/// Changes a member's role, which must not be as `on` says already. It makes no event.
void set_moderator(State& state, const ChatState& group, Member& member, bool on);
/// Tells all members who the moderators are.
void announce_moderators(State& state, ChatState& group);

}  // namespace bida::chat
