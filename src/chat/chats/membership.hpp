#pragma once

// Joining and leaving, and the counts that hang on a membership. These make no events.

#include <string>

#include "chat/access.hpp"

namespace bida::chat {

Member& join(State& state, ChatState& chat, const std::string& user);
void leave(State& state, ChatState& chat, const std::string& user);
/// Remembers that someone who is no member of the group, or is leaving it, has written there.
void note_outside_author(State& state, const ChatState& group, const std::string& user);
bool has_written_from_outside(State& state, const ChatState& group, const std::string& user);
/// Remembers where a user has left content, for presence and for `user.delete`.
void note_author(State& state, ChatState& chat, const std::string& user);
/// For after leave(). The longest-standing moderator, or else member, takes over, in a group that has_successors().
void replace_owner_who_left(State& state, ChatState& group);
/// Gives a direct chat its record and members, if it has none yet.
void begin_direct_chat(State& state, const Actor& actor, Access& access);

/// As committed, the first `limit` members whose ids are above `after_user`, which is empty to start with the first.
std::vector<Member> members_after(store::Source& source, const ChatKey& chat, const std::string& after_user,
                                  std::size_t limit);

/// These two keep the user's total in step.
void set_unread(State& state, Member& member, std::uint64_t unread);
void set_muted(State& state, Member& member, bool muted);

}  // namespace bida::chat
