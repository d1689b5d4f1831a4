#include "chat/signals.hpp"

#include <algorithm>

namespace bida::chat {

using namespace model;
using namespace protocol;

namespace {

/// How many of a user's groups, past and present, are searched for one that a watcher shares.
constexpr std::size_t groups_searched = 1000;

bool either_blocks(State& state, const std::string& a, const std::string& b) {
  return state.blocks(a, b) || state.blocks(b, a);
}

}  // namespace

std::vector<std::string> typing_audience(State& state, const std::string& typist, const ChatName& chat) {
  const auto access = enter(state, {typist}, chat);
  if (!access || access->member == nullptr || (!chat.is_group() && !access->member->has_written)) return {};
  std::vector<std::string> audience;
  for (const Member* member : state.members(*access->chat)) {
    if (member->user != typist && !either_blocks(state, member->user, typist)) audience.push_back(member->user);
  }
  return audience;
}

const std::vector<ChatKey>& PresenceRule::groups_of(const std::string& user) {
  auto [groups, fresh] = groups_.try_emplace(user);
  if (fresh) groups->second = state_.committed().linked_chats(user, group_key_prefix, groups_searched);
  return groups->second;
}

bool PresenceRule::may_see(const std::string& watcher, const std::string& watched) {
  if (either_blocks(state_, watcher, watched)) return false;
  ChatState& direct = state_.chat(key_of({ChatName::Kind::direct, watched}, watcher));
  if (const Member* author = state_.member(direct, watched); author != nullptr && author->has_written) return true;

  const std::vector<ChatKey>& mine = groups_of(watcher);
  if (mine.empty()) return false;
  const std::vector<ChatKey>& theirs = groups_of(watched);
  return std::any_of(theirs.begin(), theirs.end(), [&](const ChatKey& key) {
    if (!std::binary_search(mine.begin(), mine.end(), key)) return false;
    ChatState& group = state_.chat(key);
    return state_.member(group, watcher) != nullptr && state_.member(group, watched) != nullptr;
  });
}

}  // namespace bida::chat
