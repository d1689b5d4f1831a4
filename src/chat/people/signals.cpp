#include "chat/people/signals.hpp"

#include <algorithm>

#include "chat/chats/chat_list.hpp"
#include "chat/people/blocks.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

/// How many of a user's most recent chats are searched for a group that a watcher shares.
constexpr std::size_t chats_searched = 500;
/// Each typing frame reads every member, and in a larger group nobody could follow who is typing anyway.
constexpr std::uint64_t largest_group_with_typing = 200;

bool either_blocks(State& state, const std::string& a, const std::string& b) {
  return has_blocked(state, a, b) || has_blocked(state, b, a);
}

}  // namespace

std::vector<std::string> typing_audience(State& state, const std::string& typist, const ChatName& chat) {
  const auto access = enter(state, {typist}, chat);
  if (!access || access->member == nullptr || (!chat.is_group() && !access->member->has_written)) return {};
  if (access->chat->record->member_count > largest_group_with_typing) return {};
  std::vector<std::string> audience;
  for (const Member* member : state.members(*access->chat)) {
    if (member->user != typist && !either_blocks(state, member->user, typist)) audience.push_back(member->user);
  }
  return audience;
}

const std::vector<ChatKey>& PresenceRule::groups_of(const std::string& user) {
  auto [groups, fresh] = groups_.try_emplace(user);
  if (fresh) {
    std::vector<ChatKey>& keys = groups->second;
    keys = some_recent_chats(state_.committed(), user, chats_searched);
    std::erase_if(keys, [](const ChatKey& key) { return !is_group(key); });
    std::sort(keys.begin(), keys.end());
  }
  return groups->second;
}

bool PresenceRule::may_see(const std::string& watcher, const std::string& watched) {
  if (either_blocks(state_, watcher, watched)) return false;
  ChatState& direct = state_.chat(key_of({ChatName::Kind::direct, watched}, watcher));
  if (const Member* author = state_.member(direct, watched); author != nullptr && author->has_written) return true;

  const std::vector<ChatKey>& mine = groups_of(watcher);
  if (mine.empty()) return false;
  const std::vector<ChatKey>& theirs = groups_of(watched);
  return std::any_of(theirs.begin(), theirs.end(),
                     [&](const ChatKey& key) { return std::binary_search(mine.begin(), mine.end(), key); });
}

}  // namespace bida::chat
