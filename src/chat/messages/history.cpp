#include <algorithm>
#include <deque>

#include "chat/messages/render.hpp"
#include "chat/page_room.hpp"
#include "chat/rules.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

/// A page of history is loaded in parts, so that little is read past the point where its bytes run out.
constexpr std::uint64_t messages_per_load = 64;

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

}  // namespace

Outcome apply(const Context& context, const History& query) {
  if (query.whole && !context.actor.has_admin_token) {
    return Error{ErrorCode::forbidden, "`whole` needs an admin or a support token"};
  }
  auto access = enter(context.state, context.actor, query.chat);
  if (!access) return access.error();
  if (query.whole) access->member = nullptr;
  if (query.around) return page_around(context, *access, *query.around, query.limit);
  return page_between(context, *access, query);
}

}  // namespace bida::chat
