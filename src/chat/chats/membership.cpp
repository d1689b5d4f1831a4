#include "chat/chats/membership.hpp"

#include <algorithm>

#include "chat/people/blocks.hpp"

namespace bida::chat {

Member& join(State& state, ChatState& chat, const std::string& user) {
  Chat& record = *chat.record;
  state.put(user, Link{chat.key});
  state.note_relations_changed(user);
  ++record.joinings;
  return state.add_member(chat, {.user = user,
                                 .joining = record.joinings,
                                 .joined_pos = state.user(user).head.pos,
                                 .first_seq = record.all_history ? 1 : record.last_seq + 1,
                                 .read_seq = record.last_seq,
                                 .delivered_seq = record.last_seq});
}

void leave(State& state, ChatState& chat, const std::string& user) {
  Member* leaver = state.member(chat, user);
  protocol::invariant(leaver != nullptr, "only a member leaves");
  set_unread(state, *leaver, 0);
  state.remove_member(chat, user);
  state.note_relations_changed(user);
  if (chat.record->owner != user) return;
  chat.record->owner.clear();
  // Who may manage one of the app's own groups is for the app to say.
  if (!name_of(chat.key, user).id.starts_with(user_group_mark)) return;
  std::vector<Member*> rest = state.members(chat);
  std::ranges::sort(rest, {}, &Member::joining);
  const auto heir =
      std::ranges::find_if(rest, [&](const Member* member) { return !has_blocked(state, member->user, user); });
  if (heir != rest.end()) chat.record->owner = (*heir)->user;
}

void begin_direct_chat(State& state, const Actor& actor, Access& access) {
  ChatState& chat = *access.chat;
  if (chat.record) return;
  chat.record = Chat{.key = chat.key, .number = state.committed().next_number()};
  access.member = &join(state, chat, actor.user);
  const std::string other = name_of(chat.key, actor.user).id;
  if (other != actor.user) join(state, chat, other);
}

void set_unread(State& state, Member& member, std::uint64_t unread) {
  if (!member.muted) {
    std::uint64_t& total = state.user(member.user).unread;
    total = total - member.unread + unread;
  }
  member.unread = unread;
}

void set_muted(State& state, Member& member, bool muted) {
  const std::uint64_t unread = member.unread;
  set_unread(state, member, 0);
  member.muted = muted;
  set_unread(state, member, unread);
}

}  // namespace bida::chat
