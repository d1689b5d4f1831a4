#pragma once

// A large group commits each of its events once, to a log of its own, and touches no member for it. Each member has a
// place in that log. To **forward** is to append all that lies beyond the place to the member's inbox, as one
// InboxRange. That costs the same for one entry as for a million.
//
// A member is forwarded to before anything is decided or answered for them that depends on the group, and the engine
// does it for those who are connected. Until then their inbox, unread count and chat list are all as of their place.

#include <string>
#include <vector>

#include "chat/state.hpp"

namespace bida::chat {

inline bool is_large(const ChatState& chat) {
  return chat.record && chat.record->log;
}

/// Gives a group its log. It stays large even if it shrinks again.
void make_large(State& state, ChatState& group);
/// These two are for a member who has just joined a large group, and for one who is about to leave it.
void give_place(State& state, const ChatState& group, Member& member);
void take_place(State& state, const ChatState& group, const Member& member);

/// These two do nothing in a chat that is not large.
void forward(State& state, ChatState& chat, Member& member);
/// For a member who has been forwarded to, and whose `unread` has then been set anew, along with `read_seq` or
/// `first_seq`.
void note_read(State& state, const ChatState& chat, Member& member);
/// Forwards from each of the user's large groups, and gives their keys.
std::vector<ChatKey> forward_all(State& state, const std::string& user);
/// In ascending order.
std::vector<ChatKey> large_groups_of(State& state, const std::string& user);

/// These two keep the unread counts right when a large group's message is recalled, or expires.
void note_recall(State& state, ChatState& group, const Message& message);
void note_expiry(State& state, ChatState& group, const Message& message);

/// Takes a bounded step of retention, and says whether the log needs no further one. Entries from before `expired_ms`
/// are no longer forwarded. Those from before `dropped_ms` are dropped, so no inbox should hold them any more.
bool expire_entries(State& state, ChatState& group, std::uint64_t expired_ms, std::uint64_t dropped_ms);
/// The same for the logs of deleted groups, of which it drops those whose last entry is from before `dropped_ms`.
bool drop_deleted_logs(State& state, std::uint64_t dropped_ms);

}  // namespace bida::chat
