// Turning a message's reminder into a `message.unread` for each member who has not read it.
//
// One reminder can become thousands of hooks, so one user in a large group could fill the queue faster than any
// receiver empties it. Such a sender's reminders move to a queue of their own, and are taken from there as their share
// has room. A large group's go to Rounds, and its notifications are made as their common share has room.

#include <algorithm>
#include <utility>

#include "hooks/dispatcher.hpp"

namespace bida::hooks {

using namespace chat;
using namespace model;

namespace {

constexpr std::size_t reminders_per_step = 1024;
/// With the notifications of one more message to the largest small group, this still fits in the schedule.
constexpr std::size_t hooks_per_sender = Schedule::max_fresh / 2;
constexpr std::size_t pages_per_step = 16;

}  // namespace

// While the receiver is behind, a reminder stays one until it is too old.
void Dispatcher::remind(store::Store& store, Now now) {
  remind_from(store, HookQueue::postponed, 0, now);
  const std::uint64_t until_ms = schedule_.crowded() ? expired_before_ms(now) : ms_before(now, settings_.push_after);
  const bool has_more = remind_from(store, HookQueue::reminders, until_ms, now);
  const std::size_t expired = rounds_.expire(now.unix_ms, expired_before_ms(now));
  figures_.dropped += expired;
  drops_to_log_ += expired;
  // The reminders that are left may belong to a round, and would cost its first members a second notification.
  if (!has_more) go_round(store, now);
}

void Dispatcher::go_round(store::Store& store, Now now) {
  const std::string sender(Rounds::sender);
  for (std::size_t pages = 0; pages < pages_per_step; ++pages) {
    const std::optional<NotificationRound> round = rounds_.next(now.unix_ms);
    if (!round || !has_room_for(sender)) return;
    Rounds::Page page;
    try {
      store.read_once([&](store::Source& source) { page = Rounds::read_page(source, *round); });
    } catch (const store::Damaged& damage) {
      ++figures_.dropped;
      log_damage_(std::string("the rest of a large group's notifications are dropped: ") + damage.what(), now.steady);
    }
    for (Hook& hook : rounds_.pass(round->chat, page, now.unix_ms)) {
      ++unloaded_[sender];
      added_.push_back(std::move(hook));
    }
  }
  commit_due_ = now.steady;
}

bool Dispatcher::remind_from(store::Store& store, HookQueue queue, std::uint64_t until_ms, Now now) {
  const std::size_t finished_before = finished_.size();
  std::vector<Hook> reminders = first_of(store, queue, until_ms, reminders_per_step);
  const bool store_has_more = reminders.size() == reminders_per_step;
  std::vector<Hook> with_room;
  for (Hook& reminder : reminders) {
    if (has_room_for(reminder, now)) {
      with_room.push_back(std::move(reminder));
    } else if (queue == HookQueue::reminders) {
      postpone(std::move(reminder));
    }
  }

  const Reminded reminded = read_unread(store, with_room, now);
  for (std::size_t index = 0; index < reminded.size(); ++index) {
    // The earlier ones of this step may have used up the room.
    if (has_room_for(with_room[index], now)) {
      add_notifications(with_room[index], reminded[index], now);
    } else if (queue == HookQueue::reminders) {
      postpone(with_room[index]);
    }
  }
  const bool has_moved_on = finished_.size() > finished_before;
  const bool has_more = has_moved_on && (store_has_more || reminded.size() < with_room.size());
  if (has_more) commit_due_ = now.steady;
  return has_more;
}

// One that is too old takes no room, since its notifications are dropped.
bool Dispatcher::has_room_for(const Hook& reminder, Now now) const {
  return reminder.at <= expired_before_ms(now) || has_room_for(sender_key(reminder));
}

bool Dispatcher::has_room_for(const std::string& sender) const {
  const auto unloaded = unloaded_.find(sender);
  const std::size_t waiting = schedule_.count_of(sender) + (unloaded == unloaded_.end() ? 0 : unloaded->second);
  return !schedule_.crowded() && waiting < hooks_per_sender;
}

// After damage it tries the first half. A reminder whose own chat is damaged notifies nobody.
Reminded Dispatcher::read_unread(store::Store& store, std::span<const Hook> reminders, Now now) {
  Reminded reminded;
  try {
    if (!reminders.empty()) store.read_once([&](store::Source& source) { reminded = find_unread(source, reminders); });
  } catch (const store::Damaged& damage) {
    if (reminders.size() > 1) return read_unread(store, reminders.first(reminders.size() / 2), now);
    ++figures_.dropped;
    log_damage_(std::string("a message's notifications are dropped: ") + damage.what(), now.steady);
    return Reminded(1);
  }
  return reminded;
}

void Dispatcher::add_notifications(const Hook& reminder, const Audience& audience, Now now) {
  finish(reminder);
  const auto& [users, large_group_seq] = audience;
  if (large_group_seq) {
    const auto patience_ms = static_cast<std::uint64_t>(settings_.push_after.count());
    rounds_.add(reminder, *large_group_seq, now.unix_ms, patience_ms);
  }
  if (reminder.at <= expired_before_ms(now)) {
    figures_.dropped += users.size();
    drops_to_log_ += users.size();
    return;
  }
  if (users.empty()) return;
  const std::string sender = sender_key(reminder);
  unloaded_[sender] += users.size();
  for (const std::string& user : users) {
    Hook& unread = added_.emplace_back(reminder);
    unread.key = {};
    unread.mentioned = {};
    unread.is_for_mentioned = std::ranges::count(reminder.mentioned, user) > 0;
    unread.user = user;
    unread.fields = sender;
  }
}

void Dispatcher::postpone(Hook reminder) {
  finish(reminder);
  reminder.key = {HookQueue::postponed};
  added_.push_back(std::move(reminder));
}

}  // namespace bida::hooks
