// Reading all that a forecast names. Each round trip tells what the next one needs.

#include <algorithm>

#include "store/postgres/view.hpp"

namespace bida::store::postgres {

using namespace model;

void View::prefetch(const Touches& touches) {
  likely_bodies_.insert(likely_bodies_.end(), touches.bodies.begin(), touches.bodies.end());
  if (touches.empty()) return;
  prefetch_chats(touches);
  database().wait();
  prefetch_users(touches);
  database().wait();
  prefetch_lookups(touches);
  database().wait();
}

// In the order of first mention, so that the bound on members cuts off those that the work would come to last.
void View::prefetch_chats(const Touches& touches) {
  std::vector<Touches::OfChat> chats;
  std::unordered_map<std::string_view, std::size_t> places;
  for (const Touches::OfChat& chat : touches.chats) {
    if (chats_.contains(chat.key)) continue;
    const auto [place, fresh] = places.try_emplace(chat.key, chats.size());
    if (fresh) chats.push_back(chat);
    chats[place->second].max_members = std::max(chats[place->second].max_members, chat.max_members);
  }
  fetch_chats(chats);
}

void View::prefetch_users(const Touches& touches) {
  Names ids(touches.users.begin(), touches.users.end());
  for (const auto& [key, chat] : chats_) {
    if (!chat.has_all_members()) continue;
    for (const auto& [user, member] : chat.members) ids.insert(user);
  }
  std::erase_if(ids, [&](const std::string& id) { return users_.contains(id); });
  fetch_users(ids);
  Pairs members = touches.members;
  std::erase_if(members, [&](const Changes::Pair& member) { return chats_.at(member.first).has_all_members(); });
  fetch_members(members);
  fetch_messages(touches.messages);
  fetch_events(touches.inboxes);
  fetch_chat_lists(touches.chat_lists);
}

// A user's record usually tells that there is nothing to find, and then this takes no round trip.
void View::prefetch_lookups(const Touches& touches) {
  Pairs verdicts;
  for (const auto& [user, id] : touches.verdicts) {
    if (may_have_used(users_.at(user), id)) verdicts.emplace_back(user, id);
  }
  Pairs blocks;
  for (const auto& [blocker, user] : touches.blocks) {
    if (users_.at(blocker).blocks > 0) blocks.emplace_back(blocker, user);
  }
  fetch_verdicts(verdicts);
  fetch_blocks(blocks);
}

void View::prefetch_listed(const std::string& user, const std::vector<ChatKey>& keys) {
  Touches touches;
  for (const ChatKey& key : keys) {
    touches.chats.push_back({key, members_with_a_chat});
    touches.members.emplace_back(key, user);
  }
  prefetch_chats(touches);
  fetch_small_profiles(keys);
  database().wait();
  for (const ChatKey& key : keys) touches.messages.push_back({key, chats_.at(key).record.value_or(Chat()).last_seq});
  prefetch_users(touches);
  database().wait();
}

}  // namespace bida::store::postgres
