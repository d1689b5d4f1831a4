#pragma once

// What the lists of chats have in common: `chats`, `groups` and `user.chats`.

#include <string>

#include "chat/groups/groups.hpp"
#include "chat/pins/pins.hpp"

namespace bida::chat {

/// Such a chat is on no list. `user` is one of a direct chat's two.
inline bool is_being_deleted(State& state, const Chat& chat, const std::string& user) {
  return is_group(chat.key) ? chat.deleting : state.user(std::string(other_user(chat.key, user))).deleting;
}

/// `pins`, of the messages from `first_seq` on, and `keepMs`.
inline void write_settings(protocol::ObjectWriter& entry, const Chat& chat, std::uint64_t first_seq) {
  if (const auto pins = pins_json(chat.pins, first_seq)) entry.json("pins", *pins);
  if (chat.keep_ms != 0) entry.integer("keepMs", chat.keep_ms);
}

inline void write_group(protocol::ObjectWriter& entry, const Chat& group, const GroupProfile& profile) {
  entry.string("history", group.all_history ? "all" : "joined").fields(group_fields(group, profile));
  if (!profile.moderators.empty()) entry.strings("moderators", profile.moderators);
  entry.integer("memberCount", group.member_count);
}

}  // namespace bida::chat
