#include "engine/sweep.hpp"

#include <algorithm>
#include <utility>

#include "chat/inbox.hpp"

namespace bida::engine {

using namespace model;
using protocol::Cursor;

namespace {

constexpr std::size_t users_swept_per_step = 512;
constexpr std::size_t inboxes_cut_per_step = 16;

/// The furthest expired event among a few at growing distances from the floor, of those that can be read.
std::optional<Cursor> find_expired_event(store::Store& store, const std::string& id, const User& user,
                                         std::uint64_t cutoff_ms) {
  if (user.head.at < cutoff_ms) return user.head;
  std::optional<Cursor> found;
  for (std::uint64_t distance = 1; user.floor.pos + distance <= user.head.pos; distance *= 2) {
    std::vector<Event> events;
    try {
      store.read(
          1, [](std::size_t) { return store::Want{store::Want::Kind::query}; },
          [&](Source& source, std::size_t) { events = source.events(id, user.floor.pos + distance - 1, 1); });
    } catch (const store::Damaged&) {
      continue;
    }
    if (events.empty() || events.front().at >= cutoff_ms) break;
    found = Cursor{events.front().pos, events.front().at};
  }
  return found;
}

}  // namespace

Sweep::Sweep() : page_users_(users_swept_per_step), caution_(users_swept_per_step) {}

void Sweep::step(chat::State& state, std::uint64_t cutoff_ms) {
  Step step{swept_to_};
  if (leap_) {
    User& user = state.user(cutting_->user);
    if (leap_->pos > user.floor.pos) {
      user.floor = *leap_;
      user.oldest_at = leap_->at;
    }
    step_ = step;
    return;
  }
  cutting_.reset();
  const std::size_t limit = std::min(page_users_, caution_.items());
  const auto users = state.committed().users(swept_to_, limit);
  step.last = users.size() < limit;
  std::size_t cut = 0;
  for (const auto& [id, user] : users) {
    if (chat::has_expired_events(user, cutoff_ms)) {
      cutting_ = Inbox{id, user};
      if (++cut > inboxes_cut_per_step || !chat::drop_expired_events(state, id, cutoff_ms)) {
        step.last = false;
        break;
      }
    }
    step.swept_to = id;
    ++step.users;
  }
  step_ = step;
}

bool Sweep::note_commit() {
  if (!step_) return false;
  const Step step = *std::exchange(step_, std::nullopt);
  swept_to_ = step.last ? "" : step.swept_to;
  page_users_ = std::clamp(2 * step.users, inboxes_cut_per_step, users_swept_per_step);
  leap_.reset();
  caution_.widen();
  return step.last;
}

// The floor of a damaged inbox leaps over the damage once an event behind it has expired.
bool Sweep::narrow(store::Store& store, std::uint64_t cutoff_ms) {
  step_.reset();
  leap_.reset();
  caution_.narrow(caution_.items());
  if (caution_.failures() == 0) return false;
  if (cutting_ && caution_.failures() == 1) {
    leap_ = find_expired_event(store, cutting_->user, cutting_->record, cutoff_ms);
    if (leap_) return false;
  }
  const std::optional<std::string> next = cutting_ ? cutting_->user : store.pass_damaged_users(swept_to_);
  swept_to_ = next.value_or("");
  caution_.widen();
  return !next;
}

}  // namespace bida::engine
