#include "chat/people/signals.hpp"

#include "chat/groups/roles.hpp"
#include "chat/people/blocks.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

/// Each typing frame reads every member, and in a larger group nobody could follow who is typing anyway.
constexpr std::uint64_t largest_group_with_typing = 200;

bool either_blocks(State& state, const std::string& a, const std::string& b) {
  return has_blocked(state, a, b) || has_blocked(state, b, a);
}

}  // namespace

std::vector<std::string> typing_audience(State& state, const std::string& typist, const ChatName& chat) {
  const auto access = enter(state, {typist}, chat);
  if (!access || access->member == nullptr || (!chat.is_group() && !access->member->has_written)) return {};
  if (access->chat->record->member_count > largest_group_with_typing || check_is_writer({typist}, *access)) return {};
  std::vector<std::string> audience;
  for (const Member* member : state.members(*access->chat)) {
    if (member->user != typist && !either_blocks(state, member->user, typist)) audience.push_back(member->user);
  }
  return audience;
}

bool PresenceRule::may_see(const std::string& watched) {
  if (either_blocks(state_, watcher_, watched)) return false;
  ChatState& direct = state_.chat(key_of({ChatName::Kind::direct, watched}, watcher_));
  if (const Member* author = state_.member(direct, watched); author != nullptr && author->has_written) return true;
  return known_.sees_in_a_group(watched);
}

}  // namespace bida::chat
