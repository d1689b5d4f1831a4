#include <algorithm>

#include "chat/inbox/inbox.hpp"
#include "jobs/retention.hpp"

namespace bida::jobs {

using chat::Event;
using chat::User;
using model::Now;
using protocol::Cursor;

namespace {

constexpr std::size_t users_swept_per_step = 512;
constexpr std::size_t inboxes_cut_per_step = 16;

/// The furthest expired event among a few at growing distances from the floor, of those that can be read.
std::optional<Cursor> find_expired_event(store::Store& store, const User& user, std::uint64_t cutoff_ms) {
  if (std::max(user.head.at, user.last_range.at) < cutoff_ms) return user.head;
  std::optional<Cursor> found;
  for (std::uint64_t distance = 1; user.floor.pos + distance <= user.head.pos; distance *= 2) {
    std::vector<Event> events;
    try {
      store.read_once([&](store::Source& source) {
        events = chat::find_all<Event>(source, chat::events_after(user.id, user.floor.pos + distance - 1, 1));
      });
    } catch (const store::Damaged&) {
      continue;
    }
    if (events.empty() || events.front().at >= cutoff_ms) break;
    found = Cursor{events.front().pos, events.front().at};
  }
  return found;
}

}  // namespace

Retention::Retention(std::chrono::milliseconds retention, Purge& purge)
    : Job(users_swept_per_step), retention_(retention), purge_(purge), page_users_(users_swept_per_step) {}

void Retention::step(Workspace& workspace, Now now) {
  Progress progress{swept_to_};
  workspace.commit(now, [&](chat::State& state) {
    if (leap_) {
      leap(state);
    } else {
      progress = sweep_some(state, now);
    }
  });
  leap_.reset();
  swept_to_ = progress.swept_to;
  page_users_ = std::clamp(2 * progress.users, inboxes_cut_per_step, users_swept_per_step);
  if (progress.is_at_end) end_sweep(now);
}

Retention::Progress Retention::sweep_some(chat::State& state, Now now) {
  cutting_.reset();
  const std::size_t limit = std::min(page_users_, caution().items());
  const std::vector<User> users =
      chat::find_all<User>(state.committed(), {.from = chat::ids_above(swept_to_), .limit = limit});
  Progress progress{swept_to_, users.size() < limit};
  std::size_t inboxes_cut = 0;
  for (const User& user : users) {
    if (chat::has_expired_events(user, cutoff_ms(now))) {
      cutting_ = user;
      ++inboxes_cut;
      if (inboxes_cut > inboxes_cut_per_step || !chat::drop_expired_events(state, user.id, cutoff_ms(now))) {
        progress.is_at_end = false;
        break;
      }
    }
    progress.swept_to = user.id;
    ++progress.users;
  }
  return progress;
}

void Retention::leap(chat::State& state) const {
  User& user = state.user(cutting_->id);
  if (leap_->pos <= user.floor.pos || leap_->pos > user.head.pos) return;
  user.floor = *leap_;
  user.oldest_at = leap_->at;
}

// The floor of a damaged inbox leaps over the damage once an event behind it has expired.
void Retention::pass_damage(Workspace& workspace, const store::Damaged& /*damage*/, Now now) {
  leap_.reset();
  if (caution().failures() == 0) return;
  if (cutting_ && caution().failures() == 1) {
    leap_ = find_expired_event(workspace.store(), *cutting_, cutoff_ms(now));
    if (leap_) return;
  }
  const std::optional<std::string> next =
      cutting_ ? cutting_->id : workspace.store().pass_damage(User::table, swept_to_);
  caution().widen();
  if (next) {
    swept_to_ = *next;
  } else {
    end_sweep(now);
  }
}

void Retention::end_sweep(Now now) {
  swept_to_.clear();
  due_ = now.steady + sweep_period(retention_);
  purge_.begin(now);
}

}  // namespace bida::jobs
