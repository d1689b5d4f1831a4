#include "fuzz/backend.hpp"

#include <algorithm>

#include "fuzz/script.hpp"

namespace bida::fuzz {
namespace {

constexpr std::uint64_t first_unix_ms = 1'800'000'000'000;
constexpr std::uint64_t token_life_ms = 600'000;
/// More users, chats or events than one input can make.
constexpr std::size_t all_of_them = 1024;

engine::Options low_limits() {
  engine::Options options;
  options.inbox_retention = std::chrono::minutes(2);
  options.policy.user_groups = true;
  protocol::Limits& limits = options.policy.limits;
  limits.content_bytes = limits.name_bytes = 64;
  limits.data_depth = limits.edits = limits.reactions = limits.blocked_users = limits.receipt_members = 3;
  limits.page_items = limits.group_members = limits.watched_users = 5;
  limits.window_events = limits.unanswered_requests = 8;
  limits.page_bytes = limits.window_bytes = limits.unanswered_bytes = 600;
  limits.requests_per_second = 10;
  limits.request_burst = 30;
  return options;
}

protocol::Result<delivery::Grant, protocol::Bye> grant_by_name(std::string_view token, std::uint64_t unix_ms) {
  const bool plain = std::all_of(token.begin(), token.end(), [](char byte) { return byte >= 'a' && byte <= 'z'; });
  if (!plain || !protocol::is_valid_id(token)) return protocol::Bye{protocol::ByeCode::unauthorized, "not a name"};
  return delivery::Grant{{std::string(token), token == "root"}, unix_ms + token_life_ms};
}

std::uint64_t count_unread(model::Source& source, const model::Chat& chat, const model::Member& member) {
  const std::uint64_t first_seq = std::max(member.first_seq, member.read_seq + 1);
  if (first_seq > chat.last_seq) return 0;
  const std::vector<model::Message> messages = source.messages(chat.number, first_seq, chat.last_seq);
  require(messages.size() == chat.last_seq - first_seq + 1, "a chat has no holes");
  return std::count_if(messages.begin(), messages.end(),
                       [&](const model::Message& message) { return !message.recalled && message.from != member.user; });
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
  engine_.emplace(store_, nullptr, options_);
}

void Backend::pass(std::chrono::milliseconds time) {
  now_.steady += time;
  now_.unix_ms += time.count();
}

std::vector<model::Reply> Backend::step() {
  for (model::Call& call : std::exchange(host_.calls, {})) engine_->handle(std::move(call));
  engine_->write(now_);
  engine_->read(now_);
  require(!engine_->trouble(), "no request makes the store fail", engine_->trouble().value_or(""));
  return engine_->take_replies();
}

void Backend::restart() {
  host_.calls.clear();
  store_.recover();
  engine_.emplace(store_, nullptr, options_);
}

void Backend::audit() {
  require(!store_.deletion(), "a deletion comes to its end");
  for (const auto& [id, user] : store_.users("", all_of_them)) audit_user(id, user);
}

void Backend::audit_user(const std::string& id, const model::User& user) {
  const std::uint64_t kept = user.head.pos - user.floor.pos;
  require(store_.events(id, user.floor.pos, kept + 1).size() == kept, "an inbox runs from its floor to its head", id);
  require(store_.blocked_users(id).size() == user.blocks, "a user's count of blocks is right", id);
  std::uint64_t unread = 0;
  std::size_t listed = 0;
  for (const model::ChatKey& key : store_.linked_chats(id, "", all_of_them)) {
    const auto chat = store_.chat(key);
    const auto member = store_.member(key, id);
    require(chat.has_value(), "a link leads to a chat", key);
    if (!chat || !member) continue;
    require(store_.members(key).size() == chat->member_count, "a chat's count of members is right", key);
    require(member->unread == count_unread(store_, *chat, *member), "a member's `unread` is right", key);
    unread += member->muted ? 0 : member->unread;
    listed += member->last_pos != 0 ? 1 : 0;
  }
  require(user.unread == unread, "a user's `unread` is the sum over their chats", id);
  require(store_.recent_chats(id, UINT64_MAX, all_of_them).size() == listed, "the chat list has each chat once", id);
}

}  // namespace bida::fuzz
