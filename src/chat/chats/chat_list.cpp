#include <algorithm>

#include "chat/chats/chat_list.hpp"

#include "chat/large_groups/log.hpp"

namespace bida::chat {

namespace {

std::vector<SortedChat> sorted_chats(store::Source& source, const std::string& user, std::uint64_t before_pos,
                                     std::size_t limit) {
  if (before_pos == 0) return {};
  const std::uint64_t highest_pos = std::min(before_pos - 1, protocol::max_integer);
  return find_all<SortedChat>(source, {.owner = user, .from = store::ordered(~highest_pos), .limit = limit});
}

}  // namespace

void update_chat_list(State& state, store::Changes& changes, const ChatKey& chat, const std::optional<Member>& before,
                      std::optional<Member>& after) {
  using enum store::Change::Op;
  const std::uint64_t old_pos = before ? before->last_pos : 0;
  const std::uint64_t new_pos = after ? after->last_pos : 0;
  const bool was_unsorted = before && before->unsorted;
  // One who has left and joined again in this batch has a new record.
  if (after) after->unsorted = was_unsorted && new_pos != 0;
  if (new_pos == old_pos || (was_unsorted && new_pos != 0)) return;

  User& user = state.user(after ? after->user : before->user);
  if (was_unsorted) {
    add_change(changes, erase, user.id, UnsortedChat{chat});
    --user.unsorted_chats;
  } else if (old_pos != 0) {
    add_change(changes, erase, user.id, SortedChat{~old_pos});
  }
  if (new_pos == 0) return;
  if (user.unsorted_chats < state.most_unsorted_chats()) {
    add_change(changes, insert, user.id, UnsortedChat{chat});
    ++user.unsorted_chats;
    after->unsorted = true;
  } else {
    add_change(changes, insert, user.id, SortedChat{~new_pos, chat});
  }
}

std::vector<ChatKey> recent_chats(State& state, const std::string& user, std::uint64_t before_pos, std::size_t limit) {
  // Forwarding moves a large group up the list, which the stored rows do not show yet.
  const std::vector<ChatKey> large = forward_all(state, user);
  const auto is_among_large = [&](const ChatKey& key) { return std::ranges::binary_search(large, key); };
  std::vector<SortedChat> listed = sorted_chats(state.committed(), user, before_pos, limit + large.size());
  std::erase_if(listed, [&](const SortedChat& sorted) { return is_among_large(sorted.chat); });
  std::vector<ChatKey> unplaced = large;
  for (UnsortedChat& unsorted : find_all<UnsortedChat>(state.committed(), {user})) {
    if (!is_among_large(unsorted.chat)) unplaced.push_back(std::move(unsorted.chat));
  }
  for (const ChatKey& key : unplaced) {
    const Member* member = state.member(state.chat(key), user);
    if (member != nullptr && member->last_pos < before_pos) listed.push_back({~member->last_pos, key});
  }
  std::ranges::sort(listed, {}, &SortedChat::rank);
  listed.resize(std::min(listed.size(), limit));
  std::vector<ChatKey> keys;
  keys.reserve(listed.size());
  for (SortedChat& chat : listed) keys.push_back(std::move(chat.chat));
  return keys;
}

std::vector<ChatKey> some_recent_chats(store::Source& source, const std::string& user, std::size_t limit) {
  std::vector<ChatKey> keys;
  for (SortedChat& sorted : sorted_chats(source, user, UINT64_MAX, limit)) keys.push_back(std::move(sorted.chat));
  for (UnsortedChat& unsorted : find_all<UnsortedChat>(source, {user})) keys.push_back(std::move(unsorted.chat));
  return keys;
}

}  // namespace bida::chat
