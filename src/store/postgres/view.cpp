// What a Source is asked, one thing at a time. view_fetch.cpp reads many at once.

#include "store/postgres/view.hpp"

#include <algorithm>
#include <utility>

#include "store/postgres/schema.hpp"
#include "store/postgres/tables.hpp"

namespace bida::store::postgres {

using namespace model;

namespace {

/// Once this many of a group's members have been fetched one by one, the rest come together.
constexpr std::uint64_t members_fetched_alone = 8;

}  // namespace

User View::user(std::string_view id) {
  const std::string name(id);
  if (const auto known = users_.find(name); known != users_.end()) return known->second;
  Names wanted = std::exchange(likely_users_, {});
  std::erase_if(wanted, [&](const std::string& other) { return users_.contains(other); });
  wanted.insert(name);
  fetch_users(wanted);
  database().wait();
  return users_.at(name);
}

std::vector<std::pair<std::string, User>> View::users(std::string_view after, std::size_t limit) {
  static const std::string sql = users_table.select("WHERE id > $1 ORDER BY id LIMIT $2");
  std::vector<std::pair<std::string, User>> found;
  database().send(sql, Arguments::of(after, clamped(limit)),
                  [&](Row& row) { fields(row, found.emplace_back(row.next<std::string>(), User()).second); });
  database().wait();
  return found;
}

bool View::holds_inbox(const std::string& user, std::uint64_t after_pos, std::uint64_t count) const {
  const auto record = users_.find(user);
  if (record == users_.end()) return false;
  const std::uint64_t last_pos = std::min(after_pos + clamped(count), record->second.head.pos);
  if (last_pos <= after_pos) return true;
  const auto run = events_.find(user);
  return run != events_.end() && run->second.front().pos <= after_pos + 1 && run->second.back().pos >= last_pos;
}

std::vector<Event> View::events(std::string_view user, std::uint64_t after_pos, std::size_t limit) {
  static const std::string sql = events_table.select("WHERE user_id = $1 AND pos > $2 ORDER BY pos LIMIT $3");
  const std::string name(user);
  std::vector<Event> found;
  if (!holds_inbox(name, after_pos, limit)) {
    database().send(sql, Arguments::of(user, after_pos, clamped(limit)), [&](Row& row) {
      row.next<std::string>();
      found.push_back(take_event(row));
    });
    database().wait();
  } else if (const auto run = events_.find(name); run != events_.end()) {
    for (const Event& event : run->second) {
      if (event.pos > after_pos && found.size() < limit) found.push_back(event);
    }
  }
  return found;
}

std::string_view View::body(BodyId id) {
  if (!bodies_.contains(id)) fetch_bodies(id);
  const auto found = bodies_.find(id);
  if (found == bodies_.end()) throw Damaged("", "the stored data is damaged: a message's body is missing");
  return found->second;
}

std::optional<Verdict> View::verdict(std::string_view user, std::string_view id) {
  const Changes::Pair request(user, id);
  if (!verdicts_.contains(request)) {
    if (!may_have_used(this->user(user), id)) return std::nullopt;
    fetch_verdicts({request});
    database().wait();
  }
  return verdicts_.at(request);
}

View::KnownChat& View::known_chat(const ChatKey& key) {
  if (const auto known = chats_.find(key); known != chats_.end()) return known->second;
  if (!listed_chats_.empty() && key == listed_chats_.front()) {
    prefetch_listed(listed_user_, listed_chats_);
  } else {
    fetch_chats({{key, members_with_a_chat}});
    database().wait();
  }
  return chats_.at(key);
}

std::optional<Chat> View::chat(const ChatKey& key) {
  return known_chat(key).record;
}

GroupProfile View::profile(const ChatKey& key) {
  static const std::string sql = profiles_table.select("WHERE chat = $1");
  if (!profiles_.contains(key)) {
    known_chat(key);
    database().send(sql, Arguments::of(key), [this](Row& row) { take_profile(row); });
    database().wait();
  }
  return profiles_[key];
}

std::optional<Member> View::member(const ChatKey& key, std::string_view user) {
  KnownChat& chat = known_chat(key);
  if (!chat.members.contains(user) && !chat.has_all_members()) {
    if (++chat.members_missed > members_fetched_alone) {
      fetch_all_members(key);
    } else {
      fetch_members({Changes::Pair(key, user)});
    }
    database().wait();
  }
  const auto found = chat.members.find(user);
  return found == chat.members.end() ? std::nullopt : found->second;
}

std::vector<Member> View::members(const ChatKey& key) {
  const KnownChat& chat = known_chat(key);
  if (!chat.has_all_members()) {
    fetch_all_members(key);
    database().wait();
  }
  std::vector<Member> found;
  for (const auto& [user, member] : chat.members) {
    if (!member) continue;
    found.push_back(*member);
    if (!users_.contains(user)) likely_users_.insert(user);
  }
  return found;
}

std::vector<Message> View::messages(std::uint64_t chat_number, std::uint64_t first_seq, std::uint64_t last_seq) {
  static const std::string sql = messages_table.select("WHERE chat_number = $1 AND seq BETWEEN $2 AND $3 ORDER BY seq");
  const auto known = messages_.find({chat_number, first_seq});
  if (first_seq == last_seq && known != messages_.end()) return {known->second};
  std::vector<Message> found;
  database().send(sql, Arguments::of(chat_number, first_seq, clamped(last_seq)), [&](Row& row) {
    row.next<std::uint64_t>();
    found.push_back(take_message(row));
  });
  database().wait();
  return found;
}

// The index finds the right stretch of the list, and at most 1,024 rows of it are sorted at a time.
std::vector<ChatKey> View::recent_chats(std::string_view user, std::uint64_t before_pos, std::size_t limit) {
  const auto known = chat_lists_.find(user);
  if (known != chat_lists_.end() && before_pos == UINT64_MAX && known->second.size() <= limit) return known->second;
  std::vector<ChatKey> keys;
  database().send(R"(
      SELECT chat FROM members WHERE user_id = $1 AND recency > 0 AND recency <= ($2::int8 + 1023) / 1024 AND last_pos < $2
      ORDER BY recency DESC, last_pos DESC LIMIT $3)",
                  Arguments::of(user, clamped(before_pos), clamped(limit)),
                  [&](Row& row) { row(keys.emplace_back()); });
  database().wait();
  listed_user_ = user;
  listed_chats_ = keys;
  return keys;
}

std::vector<ChatKey> View::linked_chats(std::string_view user, std::string_view prefix, std::size_t limit) {
  std::vector<ChatKey> keys;
  database().send(R"(
      SELECT chat FROM (SELECT chat FROM links WHERE user_id = $1 AND chat >= $2 ORDER BY chat LIMIT $3) following
      WHERE starts_with(chat, $2))",
                  Arguments::of(user, prefix, clamped(limit)), [&](Row& row) { row(keys.emplace_back()); });
  database().wait();
  return keys;
}

// One who asks about one of a user's blocks, and did not say so beforehand, usually goes on to ask about many.
bool View::blocks(std::string_view blocker, std::string_view user) {
  if (const auto known = blocks_.find(Changes::Pair(blocker, user)); known != blocks_.end()) return known->second;
  if (!block_lists_.contains(blocker)) blocked_users(blocker);
  const std::vector<std::string>& blocked = block_lists_.find(blocker)->second;
  return std::binary_search(blocked.begin(), blocked.end(), user);
}

std::vector<std::string> View::blocked_users(std::string_view blocker) {
  user(blocker);
  std::vector<std::string> found;
  database().send("SELECT user_id FROM blocks WHERE blocker = $1 ORDER BY user_id", Arguments::of(blocker),
                  [&](Row& row) { row(found.emplace_back()); });
  database().wait();
  return block_lists_[std::string(blocker)] = std::move(found);
}

std::optional<Deletion> View::deletion() {
  static const std::string sql = deletions_table.select("ORDER BY user_id LIMIT 1");
  std::optional<Deletion> found;
  database().send(sql, {}, [&](Row& row) { fields(row, found.emplace(Deletion{row.next<std::string>()})); });
  database().wait();
  return found;
}

std::uint64_t View::next_number() {
  if (common_.numbers_left == 0) {
    common_.last_number = database().ask<std::uint64_t>("SELECT nextval('numbers')") - numbers_per_range;
    common_.numbers_left = numbers_per_range;
  }
  --common_.numbers_left;
  return ++common_.last_number;
}

void View::absorb_inboxes(Changes changes) {
  for (Changes::OfUser& user : changes.users) {
    if (!user.events.empty()) events_[user.id] = std::move(user.events);
    users_[user.id] = std::move(user.record);
  }
  for (auto& [id, body] : changes.bodies) bodies_[id] = std::move(body);
  for (auto& [id, remains] : changes.erased_bodies) bodies_[id] = std::move(remains);
}

}  // namespace bida::store::postgres
