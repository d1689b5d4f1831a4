#include "chat/people/acquaintance.hpp"

#include <algorithm>
#include <iterator>

#include "chat/chats/chat_list.hpp"
#include "chat/chats/membership.hpp"
#include "chat/groups/roles.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

constexpr std::size_t most_groups_listed = 1000;
/// For a user with no more groups than this, looking each up costs less than listing those of a busy other user.
constexpr std::size_t groups_looked_up = 8;
/// If both users have more groups than that, so many of the first one's most recent chats are searched.
constexpr std::size_t recent_chats_searched = 500;
static_assert(group_key_prefix < direct_key_prefix, "a user's links to groups come before those to direct chats");

}  // namespace

Acquaintances::Groups Acquaintances::groups_of(const std::string& user) {
  std::vector<Link> links = state_.find_all<Link>(user, "", most_groups_listed + 1, std::string(direct_key_prefix));
  state_.note_rows_searched(links.size());
  if (links.size() > most_groups_listed) return std::nullopt;
  std::vector<ChatKey> keys;
  keys.reserve(links.size());
  for (Link& link : links) keys.push_back(std::move(link.chat));
  return keys;
}

std::vector<ChatKey> Acquaintances::groups_in_common(const std::string& other) {
  if (!own_groups_) own_groups_ = groups_of(user_);
  const Groups& own = *own_groups_;
  const Groups theirs = own && own->size() <= groups_looked_up ? std::nullopt : groups_of(other);
  std::vector<ChatKey> keys;
  if (own && theirs) {
    std::ranges::set_intersection(*own, *theirs, std::back_inserter(keys));
    return keys;
  }
  if (own || theirs) {
    keys = own ? *own : *theirs;
  } else {
    keys = some_recent_chats(state_.committed(), user_, recent_chats_searched);
  }
  state_.note_rows_searched(keys.size());
  const std::string& unlisted = theirs ? user_ : other;
  std::erase_if(keys, [&](const ChatKey& key) { return !is_group(key) || !state_.find<Link>(unlisted, key); });
  return keys;
}

bool Acquaintances::sees_in(ChatState& group, const std::string& other) {
  state_.note_rows_searched(2);
  const Member* viewer = state_.member(group, user_);
  const Member* member = state_.member(group, other);
  return viewer != nullptr && member != nullptr && may_see_member(*group.record, *viewer, *member);
}

bool Acquaintances::has_written_in(ChatState& group, const std::string& other) {
  if (state_.member(group, user_) == nullptr) return false;
  if (const Member* member = state_.member(group, other)) return member->has_written;
  return group.record && has_written_from_outside(state_, group, other);
}

bool Acquaintances::sees_in_a_group(const std::string& other) {
  return std::ranges::any_of(groups_in_common(other),
                             [&](const ChatKey& key) { return sees_in(state_.chat(key), other); });
}

bool Acquaintances::knows(const std::string& other) {
  const ChatState& direct = state_.chat(key_of({ChatName::Kind::direct, other}, user_));
  if (direct.record && direct.record->last_seq > 0) return true;
  return std::ranges::any_of(groups_in_common(other), [&](const ChatKey& key) {
    ChatState& group = state_.chat(key);
    return sees_in(group, other) || has_written_in(group, other);
  });
}

std::optional<Error> check_may_begin_chat(const Context& context, const std::string& other) {
  const DirectChats who = context.policy.direct_chats;
  if (who == DirectChats::any || context.actor.has_admin_token || other == context.actor.user) return std::nullopt;
  if (who == DirectChats::none) return Error{ErrorCode::forbidden, "only the app may begin a direct chat"};
  if (Acquaintances(context.state, context.actor.user).sees_in_a_group(other)) return std::nullopt;
  return Error{ErrorCode::forbidden, "you may begin a direct chat only with someone whom you can see in a group"};
}

}  // namespace bida::chat
