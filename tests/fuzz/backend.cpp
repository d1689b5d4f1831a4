#include "fuzz/backend.hpp"

#include <algorithm>
#include <map>

#include "chat/chats/chat_list.hpp"
#include "fuzz/script.hpp"

namespace bida::fuzz {
namespace {

constexpr std::uint64_t first_unix_ms = 1'800'000'000'000;
constexpr std::uint64_t token_life_ms = 600'000;

engine::Options low_limits() {
  engine::Options options;
  options.inbox_retention = std::chrono::minutes(2);
  options.most_unsorted_chats = 1;
  options.policy.user_groups = options.policy.user_profiles = true;
  protocol::Limits& limits = options.policy.limits;
  limits.content_bytes = limits.name_bytes = 64;
  limits.data_depth = limits.edits = limits.reactions = limits.blocked_users = limits.receipt_members = 3;
  limits.page_items = limits.group_members = limits.watched_users = 5;
  limits.pins = limits.moderators = limits.unread_mentions = limits.followed_profiles = limits.followed_streams = 2;
  limits.open_reports = limits.import_messages = 2;
  limits.window_events = limits.unanswered_requests = 8;
  limits.page_bytes = limits.window_bytes = limits.unanswered_bytes = 600;
  limits.requests_per_second = 10;
  limits.request_burst = 30;
  return options;
}

protocol::Result<delivery::Grant, protocol::Bye> grant_by_name(std::string_view token, std::uint64_t unix_ms) {
  const bool plain = std::all_of(token.begin(), token.end(), [](char byte) { return byte >= 'a' && byte <= 'z'; });
  if (!plain || !protocol::is_valid_id(token)) return protocol::Bye{protocol::ByeCode::unauthorized, "not a name"};
  return delivery::Grant{{std::string(token), token == "root", std::nullopt, token == "staff"},
                         unix_ms + token_life_ms};
}

std::uint64_t count_unread(store::Source& source, const chat::Chat& record, const chat::Member& member) {
  const std::uint64_t first_seq = record.first_kept(member.unread_after() + 1);
  if (first_seq > record.last_seq) return 0;
  const auto messages =
      chat::find_all<chat::Message>(source, chat::messages_between(record.number, first_seq, record.last_seq));
  require(messages.size() == record.last_seq - first_seq + 1, "a chat has no holes");
  return std::count_if(messages.begin(), messages.end(),
                       [&](const chat::Message& message) { return !message.recalled && message.from != member.user; });
}

/// `listed` has the user's member record in each chat that belongs on the list.
void audit_chat_list(store::Source& source, const chat::User& user,
                     const std::map<chat::ChatKey, chat::Member>& listed) {
  std::vector<chat::ChatKey> unsorted;
  std::map<chat::ChatKey, std::uint64_t> ranks;
  for (const auto& [key, member] : listed) {
    if (member.unsorted) {
      unsorted.push_back(key);
    } else {
      ranks[key] = ~member.last_pos;
    }
  }
  require(std::ranges::equal(chat::find_all<chat::UnsortedChat>(source, {user.id}), unsorted, {},
                             &chat::UnsortedChat::chat),
          "the unsorted chats are those whose member says so", user.id);
  require(user.unsorted_chats == unsorted.size(), "a user's count of unsorted chats is right", user.id);
  for (const auto& [rank, key] : chat::find_all<chat::SortedChat>(source, {user.id})) {
    require(ranks.contains(key) && ranks.at(key) == rank, "a sorted chat is at its member's `last_pos`, and only there",
            key);
    ranks.erase(key);
  }
  require(ranks.empty(), "every other listed chat is sorted", user.id);

  chat::State state(source, 0);
  const std::vector<chat::ChatKey> recent = chat::recent_chats(state, user.id, UINT64_MAX, listed.size() + 1);
  const auto is_out_of_order = [&](const chat::ChatKey& first, const chat::ChatKey& next) {
    return listed.at(first).last_pos <= listed.at(next).last_pos;
  };
  require(recent.size() == listed.size() && std::ranges::adjacent_find(recent, is_out_of_order) == recent.end(),
          "the chat list has each chat once, the latest first", user.id);
}

}  // namespace

Backend::Backend()
    : now_{model::Instant(std::chrono::hours(1)), first_unix_ms},
      options_(low_limits()),
      rate_limiter_(options_.policy.limits),
      store_(disk_, {.new_hash_key = "0123456789abcdef", .checkpoint_bytes = 4096}) {
  host_.limits = options_.policy.limits;
  host_.user_groups = options_.policy.user_groups;
  host_.check_token = grant_by_name;
  host_.rate_limiter = &rate_limiter_;
  engine_.emplace(store_, nullptr, driver_, options_);
}

void Backend::pass(std::chrono::milliseconds time) {
  now_.steady += time;
  now_.unix_ms += time.count();
}

std::vector<model::Reply> Backend::step() {
  for (model::Call& call : std::exchange(host_.calls, {})) engine_->handle(std::move(call), now_.steady);
  driver_.step(*engine_, now_);
  require(!engine_->trouble(), "no request makes the store fail", engine_->trouble().value_or(""));
  return std::exchange(driver_.replies, {});
}

void Backend::restart() {
  host_.calls.clear();
  store_.recover();
  engine_.emplace(store_, nullptr, driver_, options_);
}

void Backend::audit() {
  require(chat::find_all<chat::Deletion>(store_, {}).empty(), "a deletion comes to its end");
  for (const chat::Chat& chat : chat::find_all<chat::Chat>(store_, {})) {
    require(!chat.deleting, "a group's deletion comes to its end", chat.key);
    const bool must_expire = chat.keep_ms != 0 && chat.floor < chat.last_seq;
    require(
        !must_expire || chat::find<chat::ChatChore>(store_, "", chat::item_of(chat::ChatChore{chat.chore_at, chat.key}))
                            .has_value(),
        "a chat whose messages are to expire has a chore", chat.key);
  }
  for (const chat::User& user : chat::find_all<chat::User>(store_, {})) audit_user(user);
}

void Backend::audit_user(const chat::User& user) {
  const std::string& id = user.id;
  const std::uint64_t kept = user.head.pos - user.floor.pos;
  require(chat::find_all<chat::Event>(store_, chat::events_after(id, user.floor.pos, kept + 1)).size() == kept,
          "an inbox runs from its floor to its head", id);
  require(chat::find_all<chat::BlockedUser>(store_, {id}).size() == user.blocks, "a user's count of blocks is right",
          id);
  std::uint64_t unread = 0;
  std::map<chat::ChatKey, chat::Member> listed;
  for (const chat::Link& link : chat::find_all<chat::Link>(store_, {id})) {
    const chat::ChatKey& key = link.chat;
    const auto record = chat::find<chat::Chat>(store_, "", key);
    const auto member = chat::find<chat::Member>(store_, key, id);
    require(record || (chat::is_group(key) && !member), "a link leads to a chat, unless it is to a deleted group", key);
    if (!record || !member) continue;
    require(chat::find_all<chat::Member>(store_, {key}).size() == record->member_count,
            "a chat's count of members is right", key);
    require(member->unread == count_unread(store_, *record, *member), "a member's `unread` is right", key);
    require(member->last_pos != 0 || !member->unsorted, "only a chat on the list is unsorted", key);
    unread += member->muted ? 0 : member->unread;
    if (member->last_pos != 0) listed.emplace(key, *member);
  }
  require(user.unread == unread, "a user's `unread` is the sum over their chats", id);
  audit_chat_list(store_, user, listed);
}

}  // namespace bida::fuzz
