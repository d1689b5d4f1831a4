#include "chat/large_groups/log.hpp"

#include "chat/chats/membership.hpp"
#include "chat/large_groups/recalls.hpp"

namespace bida::chat {

namespace {

constexpr std::uint64_t entries_per_expiry = 4096;

/// A cursor tells an inbox from that of an older copy of the store by its event's `at`. That fails for an entry which
/// is older than an event in front of it, since the older copy may have the same entry at the same position, behind
/// another event. Such a range is therefore followed by a `filler`, which has the present time.
bool comes_late(State& state, ChatState& group, const Member& member) {
  const User& user = state.user(member.user);
  if (user.head.pos == member.place->inbox_pos) return false;
  const std::uint64_t appended_at = user.head.pos == user.last_range.pos ? user.last_range.at : user.head.at;
  return appended_at >= state.time_of_entry(group, member.place->index + 1);
}

void append_entries(State& state, ChatState& group, Member& member) {
  const GroupLog& log = *group.record->log;
  LogPlace& place = *member.place;
  const bool has_missed_a_message = log.last_message > place.index;
  if (place.index < log.expired) {
    const std::uint64_t pos = state.append_event(member.user, {.type = "invalidated", .seq = log.expired}, group.key);
    if (has_missed_a_message) member.last_pos = pos;
    place.index = log.expired;
  }
  if (place.index < log.last) {
    const bool needs_filler = comes_late(state, group, member);
    state.append_range(member.user,
                       {.chat = group.key,
                        .chat_number = group.record->number,
                        .first_seq = member.first_seq,
                        .count = log.last - place.index,
                        .last_index = log.last,
                        .last_at = log.last_at},
                       log.bytes - place.bytes);
    const std::uint64_t last_pos = state.user(member.user).head.pos;
    if (log.last_message > place.index) member.last_pos = last_pos - (log.last - log.last_message);
    if (needs_filler) state.append_event(member.user, {"filler"}, group.key);
  }
  place.index = log.last;
  place.bytes = log.bytes;
  place.inbox_pos = state.user(member.user).head.pos;
}

/// The last entry of a bounded run above `after_index` that ends at or before `last_index`, and is all from before
/// `time_ms`.
std::uint64_t last_entry_before(State& state, const ChatState& group, std::uint64_t after_index,
                                std::uint64_t last_index, std::uint64_t time_ms) {
  const std::uint64_t count = std::min(last_index - after_index, entries_per_expiry);
  std::uint64_t found = after_index;
  for_each<LogEntry>(state.committed(), entries_after(group.record->number, after_index, count),
                     [&](const LogEntry& entry) {
                       if (entry.at < time_ms) found = entry.index;
                       return entry.at < time_ms;
                     });
  return found;
}

}  // namespace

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
                  .inbox_pos = user.head.pos,
                  .start_seq = chat.last_seq};
  state.put(member.user, LargeMembership{group.key});
  ++user.large_group_changes;
  if (has_successors(group.key)) state.put(group.key, Successor{member.joining, member.user});
}

void take_place(State& state, const ChatState& group, const Member& member) {
  state.erase(member.user, LargeMembership{group.key});
  ++state.user(member.user).large_group_changes;
  if (has_successors(group.key)) state.erase(group.key, Successor{member.joining});
}

void forward(State& state, ChatState& chat, Member& member) {
  if (!member.place || !is_large(chat)) return;
  const GroupLog& log = *chat.record->log;
  LogPlace& place = *member.place;
  if (place.index == log.last && place.recalls == log.recalls) return;

  std::uint64_t unread = member.unread + (chat.record->last_seq - place.seq);
  if (place.recalls != log.recalls) {
    const std::uint64_t unread_recalls = recalls_above(state, chat, member.read_seq);
    unread = unread + place.unread_recalls - unread_recalls;
    place.unread_recalls = unread_recalls;
    place.recalls = log.recalls;
  }
  place.seq = chat.record->last_seq;
  set_unread(state, member, unread);
  if (place.index < log.last) append_entries(state, chat, member);
}

void note_read(State& state, const ChatState& chat, Member& member) {
  if (member.place && is_large(chat)) member.place->unread_recalls = recalls_above(state, chat, member.read_seq);
}

std::vector<ChatKey> large_groups_of(State& state, const std::string& user) {
  std::vector<ChatKey> keys;
  if (state.user(user).large_group_changes == 0) return keys;
  for (LargeMembership& membership : state.find_all<LargeMembership>(user)) keys.push_back(std::move(membership.chat));
  return keys;
}

std::vector<ChatKey> forward_all(State& state, const std::string& user) {
  std::vector<ChatKey> keys = large_groups_of(state, user);
  for (const ChatKey& key : keys) {
    ChatState& group = state.chat(key);
    if (Member* member = state.member(group, user)) forward(state, group, *member);
  }
  return keys;
}

void note_recall(State& state, ChatState& group, const Message& message) {
  count_recall(state, group, message.seq);
  // Its author has never counted it.
  Member* author = state.member(group, message.from.str());
  if (author != nullptr && author->place && message.seq > author->read_seq) ++author->place->unread_recalls;
}

bool expire_entries(State& state, ChatState& group, std::uint64_t expired_ms, std::uint64_t dropped_ms) {
  GroupLog& log = *group.record->log;
  const GroupLog before = log;
  log.expired = last_entry_before(state, group, log.expired, log.last, expired_ms);
  state.drop_entries(group, last_entry_before(state, group, log.floor, log.expired, dropped_ms));
  return log.expired - before.expired < entries_per_expiry && log.floor - before.floor < entries_per_expiry;
}

}  // namespace bida::chat
