#include "chat/access.hpp"
#include "chat/large_groups/log.hpp"

namespace bida::chat {

void make_large(State& state, ChatState& group) {
  group.record->log.emplace();
  state.put("", LargeGroup{group.key});
  for (Member* member : state.members(group)) give_place(state, group, *member);
}

void give_place(State& state, const ChatState& group, Member& member) {
  const Chat& chat = *group.record;
  User& user = state.user(member.user);
  member.place = {.index = chat.log->last,
                  .seq = chat.last_seq,
                  .bytes = chat.log->bytes,
                  .recalls = chat.log->recalls,
                  .unread_recalls = std::max(chat.floor, member.unread_after()) - member.unread_after(),
                  .inbox_pos = user.head.pos,
                  .start_seq = chat.last_seq};
  state.put(member.user, LargeMembership{group.key});
  ++user.large_groups;
  ++user.large_group_changes;
  if (has_successors(group.key)) state.put(group.key, Successor{member.joining, member.user});
}

void take_place(State& state, const ChatState& group, const Member& member) {
  state.erase(member.user, LargeMembership{group.key});
  User& user = state.user(member.user);
  --user.large_groups;
  ++user.large_group_changes;
  if (has_successors(group.key)) state.erase(group.key, Successor{member.joining});
}

std::vector<ChatKey> large_groups_of(State& state, const std::string& user) {
  std::vector<ChatKey> keys;
  if (state.user(user).large_groups == 0) return keys;
  for (LargeMembership& membership : state.find_all<LargeMembership>(user)) keys.push_back(std::move(membership.chat));
  return keys;
}

}  // namespace bida::chat
