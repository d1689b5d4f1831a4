#include <algorithm>
#include <deque>

#include "chat/decide.hpp"
#include "chat/membership.hpp"
#include "chat/render.hpp"
#include "chat/rules.hpp"
#include "chat/trace.hpp"

namespace bida::chat {

using namespace model;
using namespace protocol;

namespace {

/// Room in a page for the frame around its items.
constexpr std::uint64_t page_frame_bytes = 512;

/// A page of history is loaded in parts, so that little is read past the point where its bytes run out.
constexpr std::uint64_t messages_per_load = 64;

/// Each costs one more attempt at the whole page, so the page ends after this many.
constexpr std::size_t damaged_lasts_per_page = 16;

/// Counts a page's bytes. The first item always fits.
class PageRoom {
 public:
  explicit PageRoom(const Limits& limits) : limit_(limits.page_bytes - page_frame_bytes) {}

  bool take(const std::string& item) {
    if (used_ > 0 && used_ + item.size() + 1 > limit_) return false;
    used_ += item.size() + 1;
    return true;
  }

 private:
  std::uint64_t limit_;
  std::uint64_t used_ = 0;
};

/// Adds a chat's messages to a page one by one, going up or down from a seq.
class MessageWalk {
 public:
  enum class Direction : std::uint8_t { older, newer };

  /// It takes at most `count` messages, the first of which is `start`.
  MessageWalk(State& state, const ChatState& chat, Direction direction, std::uint64_t start, std::uint64_t count)
      : state_(state), chat_(chat), direction_(direction), start_(start), count_(count) {}

  /// False if the walk is at its end, or the next message does not fit.
  bool step(PageRoom& room) {
    if (at_end()) return false;
    if (loaded_.empty()) load();
    if (loaded_.empty()) return false;
    std::string item = message_json(state_.committed(), loaded_.back());
    if (!room.take(item)) return false;
    items_.insert(direction_ == Direction::newer ? items_.end() : items_.begin(), std::move(item));
    loaded_.pop_back();
    return true;
  }

  [[nodiscard]] std::uint64_t taken() const { return items_.size(); }
  [[nodiscard]] bool at_end() const { return taken() == count_; }

  void write_to(ArrayWriter& page) const {
    for (const std::string& item : items_) page.add(item);
  }

 private:
  void load() {
    const std::uint64_t size = std::min(messages_per_load, count_ - taken());
    const std::uint64_t first = direction_ == Direction::newer ? start_ + taken() : start_ - taken() - size + 1;
    loaded_ = state_.messages(chat_, first, first + size - 1);
    if (direction_ == Direction::newer) std::reverse(loaded_.begin(), loaded_.end());
  }

  State& state_;
  const ChatState& chat_;
  Direction direction_;
  std::uint64_t start_;
  std::uint64_t count_;
  std::vector<Message> loaded_;    ///< the next message is at the back
  std::deque<std::string> items_;  ///< ascending
};

std::string page_between(const Context& context, const Access& access, const History& query) {
  const std::uint64_t first = std::max(access.first_seq(), query.after.value_or(0) + 1);
  const std::uint64_t end = std::min(access.last_seq() + 1, query.before.value_or(UINT64_MAX));
  const std::uint64_t available = end > first ? end - first : 0;
  const bool forward = query.after && !query.before;
  MessageWalk walk(context.state, *access.chat, forward ? MessageWalk::Direction::newer : MessageWalk::Direction::older,
                   forward ? first : end - 1, std::min(available, query.limit));
  PageRoom room(context.policy.limits);
  while (walk.step(room)) continue;
  ArrayWriter page;
  walk.write_to(page);
  return ObjectWriter().json("messages", page.take()).boolean("more", walk.taken() < available).take_fields();
}

/// The page grows outwards from its middle, so that message is still in the middle when the bytes run out.
std::string page_around(const Context& context, const Access& access, std::uint64_t around, std::uint64_t limit) {
  const std::uint64_t first = access.first_seq();
  const std::uint64_t end = std::max(access.last_seq() + 1, first);
  const std::uint64_t middle = std::max(std::min(around, end - 1), first);
  // The middle itself counts as one of the newer messages.
  const std::uint64_t older_available = middle - first;
  const std::uint64_t newer_available = end - middle;
  const std::uint64_t newer_count = std::min(newer_available, limit - std::min(older_available, limit / 2));
  const std::uint64_t older_count = std::min(older_available, limit - newer_count);

  MessageWalk older(context.state, *access.chat, MessageWalk::Direction::older, middle - 1, older_count);
  MessageWalk newer(context.state, *access.chat, MessageWalk::Direction::newer, middle, newer_count);
  const auto shorter_side = [&]() -> MessageWalk& {
    return newer.at_end() || (!older.at_end() && older.taken() < newer.taken()) ? older : newer;
  };
  PageRoom room(context.policy.limits);
  while (shorter_side().step(room)) continue;

  ArrayWriter page;
  older.write_to(page);
  newer.write_to(page);
  ObjectWriter out;
  out.json("messages", page.take()).boolean("more", older.taken() < older_available);
  return out.boolean("moreAfter", newer.taken() < newer_available).take_fields();
}

Outcome run(const Context& context, const History& query) {
  auto access = enter(context.state, context.actor, query.chat);
  if (!access) return access.error();
  if (query.around) return page_around(context, *access, *query.around, query.limit);
  return page_between(context, *access, query);
}

std::string chat_json(State& state, const ChatState& chat, const Member& member, DamagedLasts& lasts) {
  const std::uint64_t last_seq = chat.record->last_seq;
  ObjectWriter out;
  out.string("chat", name_of(chat.key, member.user).str()).integer("lastSeq", last_seq);
  out.integer("readSeq", member.read_seq).integer("unread", member.unread).flag("muted", member.muted);
  out.integer("firstSeq", member.first_seq).integer("lastPos", member.last_pos);
  if (last_seq >= member.first_seq && !lasts.left_out.contains(chat.key)) {
    lasts.being_read = chat.key;
    for (const Message& last : state.messages(chat, last_seq, last_seq)) {
      out.json("last", message_json(state.committed(), last));
    }
    lasts.being_read.reset();
  }
  if (is_group(chat.key)) {
    out.string("history", chat.record->all_history ? "all" : "joined").fields(group_fields(state, chat));
  }
  return out.take();
}

Outcome run(const Context& context, const Chats& query, DamagedLasts& lasts) {
  State& state = context.state;
  const std::string& user = context.actor.user;
  const std::vector<ChatKey> keys =
      query.only ? std::vector{key_of(*query.only, user)}
                 : state.committed().recent_chats(user, query.before_pos.value_or(UINT64_MAX), query.limit + 1);
  ArrayWriter page;
  PageRoom room(context.policy.limits);
  std::uint64_t last_pos = 0;
  std::size_t lasts_left_out = 0;
  ObjectWriter out;
  for (std::size_t place = 0; place < keys.size(); ++place) {
    ChatState& chat = state.chat(keys[place]);
    const Member* member = state.member(chat, user);
    if (member == nullptr || member->last_pos == 0) continue;
    const bool going = !is_group(chat.key) && state.user(name_of(chat.key, user).id).deleting;
    const bool page_is_full = place == query.limit || lasts_left_out == damaged_lasts_per_page;
    const std::string item = going || page_is_full ? "" : chat_json(state, chat, *member, lasts);
    if (page_is_full || (!going && !room.take(item))) {
      out.string("next", std::to_string(last_pos));
      break;
    }
    if (!going) page.add(item);
    lasts_left_out += lasts.left_out.count(chat.key);
    last_pos = member->last_pos;
  }
  return out.json("chats", page.take()).take_fields();
}

Outcome run(const Context& context, const Members& query) {
  auto access = enter(context.state, context.actor, query.chat);
  if (!access) return access.error();
  // A direct chat has its two members before it has a record. This State is never committed.
  begin_direct_chat(context.state, context.actor, *access);
  ArrayWriter members;
  for (const Member* member : context.state.members(*access->chat)) {
    ObjectWriter item;
    item.string("user", member->user).integer("readSeq", member->read_seq);
    members.add(item.integer("deliveredSeq", member->delivered_seq).take());
  }
  return ObjectWriter().json("members", members.take()).take_fields();
}

Outcome run(const Context& context, const Blocks& /*query*/) {
  return ObjectWriter().strings("users", context.state.committed().blocked_users(context.actor.user)).take_fields();
}

Outcome run(const Context& context, const Unread& /*query*/) {
  return ObjectWriter().integer("total", context.state.user(context.actor.user).unread).take_fields();
}

Outcome run(const Context& context, const Trace& query) {
  return trace(context, query);
}

}  // namespace

Answer answer_query(Source& source, const Policy& policy, const Caller& caller, const Request& request,
                    DamagedLasts& lasts) {
  const auto actor = actor_of(caller, request.as);
  if (!actor) return refusal(request.id, actor.error());
  State state(source, 0);
  if (auto refused = barred(state, *actor)) return refusal(request.id, *refused);
  const Context context{state, policy, *actor, request.id};
  const auto run_any = [&]<class Kind>(const Kind& query) {
    if constexpr (std::is_same_v<Kind, Chats>) {
      return run(context, query, lasts);
    } else {
      return run(context, query);
    }
  };
  const Outcome outcome = std::visit(run_any, std::get<Query>(request.action));
  if (!outcome) return refusal(request.id, outcome.error());
  return {ok_frame(request.id,
                   ObjectWriter().integer("head", state.user(actor->user).head.pos).fields(*outcome).take_fields())};
}

}  // namespace bida::chat
