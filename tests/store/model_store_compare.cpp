// Records are compared field by field here, and not through a store's own encoding, which might leave one out.

#include <algorithm>
#include <stdexcept>
#include <tuple>

#include "store/model_store.hpp"

namespace bida::model {

static bool operator==(const Event& a, const Event& b) {
  return std::tie(a.type, a.fields, a.body, a.seq, a.from, a.chat, a.pos, a.at) ==
         std::tie(b.type, b.fields, b.body, b.seq, b.from, b.chat, b.pos, b.at);
}

static bool operator==(const Message& a, const Message& b) {
  return std::tie(a.seq, a.at, a.from, a.id, a.reply_to, a.system, a.recalled, a.bodies, a.reactions) ==
         std::tie(b.seq, b.at, b.from, b.id, b.reply_to, b.system, b.recalled, b.bodies, b.reactions);
}

static bool operator==(const Verdict& a, const Verdict& b) {
  return std::tie(a.hash, a.error, a.detail) == std::tie(b.hash, b.error, b.detail);
}

}  // namespace bida::model

namespace bida::test {

using namespace model;

namespace {

constexpr std::size_t short_page = 2;
constexpr std::size_t long_page = 100;

struct Mismatch : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void expect_read(bool right, std::string_view read, std::string_view about) {
  if (!right) throw Mismatch(std::string(read) + " is wrong for " + std::string(about));
}

template <class Map>
const typename Map::mapped_type& entry_or_default(const Map& map, const typename Map::key_type& key) {
  static const typename Map::mapped_type none{};
  const auto found = map.find(key);
  return found == map.end() ? none : found->second;
}

template <class Iterator>
auto page_from(Iterator at, Iterator end, std::size_t limit) {
  std::vector<std::decay_t<decltype(at->second)>> page;
  for (; at != end && page.size() < limit; ++at) page.push_back(at->second);
  return page;
}

}  // namespace

std::string ModelStore::difference(Source& actual) const {
  try {
    compare_users(actual);
    for (const auto& [key, record] : chats) compare_chat(actual, key);
    for (const auto& [number, held] : messages) compare_messages(actual, number);
    for (const auto& [id, body] : bodies) expect_read(actual.body(id) == body, "body()", std::to_string(id));
    for (const auto& [request, verdict] : verdicts) {
      expect_read(actual.verdict(request.first, request.second) == verdict, "verdict()", request.second);
    }
    const std::optional<Deletion> job = actual.deletion();
    expect_read(job ? deletions.contains(job->user) : deletions.empty(), "deletion()", "its user");
    if (!job) return {};
    const Deletion& expected = deletions.at(job->user);
    expect_read(job->chat == expected.chat && job->erased_seq == expected.erased_seq, "deletion()", job->user);
  } catch (const Mismatch& mismatch) {
    return mismatch.what();
  }
  return {};
}

void ModelStore::compare_users(Source& actual) const {
  const auto expect_page_after = [&](const std::string& id, std::size_t limit) {
    std::vector<std::pair<std::string, User>> page(users.upper_bound(id), users.end());
    page.resize(std::min(page.size(), limit));
    expect_read(actual.users(id, limit) == page, "users()", "those after " + id);
  };
  expect_page_after("", long_page);
  for (const std::string& id : user_ids_) {
    expect_read(actual.user(id) == entry_or_default(users, id), "user()", id);
    expect_page_after(id, short_page);
    compare_inbox(actual, id);
    compare_lists(actual, id);
  }
}

void ModelStore::compare_inbox(Source& actual, const std::string& user) const {
  const auto& inbox = entry_or_default(inboxes, user);
  const auto expect_page = [&](std::uint64_t after_pos, std::size_t limit) {
    expect_read(actual.events(user, after_pos, limit) == page_from(inbox.upper_bound(after_pos), inbox.end(), limit),
                "events()", user + " after " + std::to_string(after_pos));
  };
  const User& record = entry_or_default(users, user);
  expect_page(record.floor.pos, inbox.size() + 1);
  expect_page((record.floor.pos + record.head.pos) / 2, short_page);
  expect_page(record.head.pos, 1);
}

void ModelStore::compare_lists(Source& actual, const std::string& user) const {
  std::map<std::uint64_t, ChatKey, std::greater<>> recent;
  for (const auto& [key, of_chat] : members) {
    if (const std::uint64_t pos = entry_or_default(of_chat, user).last_pos; pos != 0) recent[pos] = key;
  }
  const auto expect_recent = [&](std::uint64_t before_pos, std::size_t limit) {
    const auto page = page_from(recent.upper_bound(before_pos), recent.end(), limit);
    expect_read(actual.recent_chats(user, before_pos, limit) == page, "recent_chats()", user);
  };
  expect_recent(UINT64_MAX, long_page);
  expect_recent(recent.empty() ? 0 : recent.begin()->first, short_page);

  for (const auto& [prefix, limit] : {std::pair{"", long_page}, {"group:", short_page}, {"users:", long_page}}) {
    std::vector<ChatKey> page;
    for (const ChatKey& key : entry_or_default(links, user)) {
      if (key.starts_with(prefix) && page.size() < limit) page.push_back(key);
    }
    expect_read(actual.linked_chats(user, prefix, limit) == page, "linked_chats()", user);
  }

  const std::set<std::string>& blocked = entry_or_default(blocks, user);
  expect_read(actual.blocked_users(user) == std::vector(blocked.begin(), blocked.end()), "blocked_users()", user);
  for (const std::string& other : user_ids_) {
    expect_read(actual.blocks(user, other) == blocked.contains(other), "blocks()", user);
  }
}

void ModelStore::compare_chat(Source& actual, const ChatKey& key) const {
  expect_read(actual.chat(key) == chats.at(key), "chat()", key);
  expect_read(actual.profile(key) == entry_or_default(profiles, key), "profile()", key);
  const auto& expected = entry_or_default(members, key);
  std::vector<Member> found = actual.members(key);
  std::sort(found.begin(), found.end(), [](const Member& a, const Member& b) { return a.user < b.user; });
  expect_read(found == page_from(expected.begin(), expected.end(), SIZE_MAX), "members()", key);
  for (const std::string& user : user_ids_) {
    const std::optional<Member> member = actual.member(key, user);
    expect_read(expected.contains(user) ? member == expected.at(user) : !member, "member()", key);
  }
}

// What has been dropped is never asked for again, so a store may keep it for a while.
void ModelStore::compare_messages(Source& actual, std::uint64_t chat_number) const {
  const auto& held = messages.at(chat_number);
  if (held.empty()) return;
  const auto expect_range = [&](std::uint64_t first_seq, std::uint64_t last_seq) {
    const auto page = page_from(held.lower_bound(first_seq), held.upper_bound(last_seq), SIZE_MAX);
    expect_read(actual.messages(chat_number, first_seq, last_seq) == page, "messages()",
                "chat " + std::to_string(chat_number) + " from " + std::to_string(first_seq));
  };
  const std::uint64_t first_seq = held.begin()->first;
  const std::uint64_t last_seq = held.rbegin()->first;
  expect_range(first_seq, last_seq);
  expect_range((first_seq + last_seq) / 2, (first_seq + last_seq) / 2 + 1);
  expect_range(last_seq, last_seq);
}

}  // namespace bida::test
