#include "hooks/schedule.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "hooks/settings.hpp"

namespace bida::hooks {

using namespace model;
using namespace std::chrono_literals;

namespace {

/// Hooks that were set aside may all hang, and must leave room for the others.
constexpr std::size_t max_retries_under_way = max_webhooks_under_way / 4;
constexpr std::uint64_t refusals_before_setting_aside = 5;
constexpr std::size_t misses_in_an_outage = 8;
/// Less than a hook takes to be set aside.
constexpr Duration silence_of_an_outage = 10s;
constexpr Duration first_pause = 1s;
constexpr Duration longest_pause = 8s;
constexpr Duration longest_time_aside = 1h;
constexpr Duration patience_of_a_crowd = 10s;
/// No answer, or one that says nothing about this payload.
constexpr auto statuses_of_absence = std::to_array<long>({0, 429, 502, 503, 504});

Duration back_off(std::uint64_t failures, Duration longest) {
  Duration pause = first_pause;
  for (; failures > 1 && pause < longest; --failures) pause *= 2;
  return std::min(pause, longest);
}

bool is_retry(const Hook& hook) {
  return hook.key.queue == HookQueue::retries;
}

/// No chat's key starts with a space.
std::string lane_name(const Hook& hook) {
  return hook.type == HookType::unread ? " " + hook.user : hook.chat;
}

}  // namespace

void Schedule::add(Hook hook, Instant now) {
  const std::uint64_t number = hook.key.number;
  const bool full = is_retry(hook) ? retries_ >= max_retries : entries_.size() - retries_ >= max_fresh;
  if (full || entries_.contains(number)) return;
  const Hook& added = entries_.emplace(number, Entry{std::move(hook), now}).first->second.hook;
  if (is_retry(added)) {
    ++retries_;
    return make_ready(number);
  }
  Lane& lane = lanes_[lane_name(added)];
  lane.waiting.push_back(number);
  if (lane.active == 0) activate_next(lane);
}

bool Schedule::receiver_away(Instant now) const {
  return missed_ >= misses_in_an_outage && now >= answered_at_ + silence_of_an_outage;
}

void Schedule::make_ready(std::uint64_t number) {
  (is_retry(entries_.at(number).hook) ? ready_retries_ : ready_).push_back(number);
}

void Schedule::activate_next(Lane& lane) {
  ++lane.active;
  make_ready(lane.waiting.front());
  lane.waiting.pop_front();
}

// A few slow lanes can take up all the room. Their order then gives way, or no other chat would get a turn.
void Schedule::relieve_crowd(Instant now) {
  for (auto& [name, lane] : lanes_) {
    while (ready_.size() + under_way_ < max_webhooks_under_way && !lane.waiting.empty() &&
           entries_.at(lane.waiting.front()).added_at + patience_of_a_crowd <= now) {
      activate_next(lane);
    }
  }
}

// A receiver may be away for one type alone, say because its push service is down, or for some chats.
void Schedule::choose_probe() {
  const auto likeliest = std::ranges::max_element(ready_, {}, [&](std::uint64_t number) {
    const Entry& entry = entries_.at(number);
    const bool untried = entry.failures == 0;
    // The newest of those not tried yet; else the one that has been ready for longest.
    return std::pair(entry.hook.type != missed_type_, untried ? number : 0);
  });
  if (likeliest != ready_.end()) std::rotate(ready_.begin(), likeliest, likeliest + 1);
}

std::optional<std::uint64_t> Schedule::next_ready(bool away) {
  // A hook that is known to fail would tell nothing about the receiver.
  const bool retry = !ready_retries_.empty() && retries_under_way_ < max_retries_under_way && (!away || ready_.empty());
  std::deque<std::uint64_t>& queue = retry ? ready_retries_ : ready_;
  if (queue.empty()) return std::nullopt;
  const std::uint64_t number = queue.front();
  queue.pop_front();
  ++under_way_;
  if (retry) ++retries_under_way_;
  return number;
}

std::vector<Hook> Schedule::start(Instant now) {
  for (; !pausing_.empty() && pausing_.begin()->first <= now; pausing_.erase(pausing_.begin())) {
    make_ready(pausing_.begin()->second);
  }
  const bool away = receiver_away(now);
  if (away && now < probe_due_) return {};
  if (crowded_ && !away && ready_.size() + under_way_ < max_webhooks_under_way) relieve_crowd(now);

  std::vector<Hook> started;
  while (under_way_ < (away ? 1 : max_webhooks_under_way)) {
    if (away) choose_probe();
    const std::optional<std::uint64_t> number = next_ready(away);
    if (!number) break;
    started.push_back(entries_.at(*number).hook);
    if (away) ++probes_;
  }
  return started;
}

void Schedule::note_stopped(const Entry& entry) {
  --under_way_;
  if (is_retry(entry.hook)) --retries_under_way_;
}

std::optional<Schedule::Departure> Schedule::handle(const Outcome& outcome, Instant now) {
  Entry& entry = entries_.at(outcome.ticket);
  Hook& hook = entry.hook;
  note_stopped(entry);
  if (std::ranges::find(statuses_of_absence, outcome.status) == statuses_of_absence.end()) {
    answered_at_ = now;
    missed_ = probes_ = 0;
  } else if (!is_retry(hook)) {
    if (std::exchange(entry.missed_at, now) < answered_at_) ++missed_;
    missed_type_ = hook.type;
  }
  if (outcome.accepted()) return Departure{remove(outcome.ticket)};

  if (receiver_away(now)) {
    probe_due_ = now + back_off(probes_ + 1, longest_pause);
  } else if (outcome.sent && ++hook.refusals >= refusals_before_setting_aside) {
    const Duration time_aside = back_off(hook.refusals, longest_time_aside);
    return Departure{remove(outcome.ticket), time_aside};
  }
  pausing_.emplace(now + back_off(++entry.failures, longest_pause), outcome.ticket);
  return std::nullopt;
}

void Schedule::withdraw(std::uint64_t number) {
  note_stopped(entries_.at(number));
  remove(number);
}

Hook Schedule::remove(std::uint64_t number) {
  Hook hook = std::move(entries_.extract(number).mapped().hook);
  if (is_retry(hook)) {
    --retries_;
    return hook;
  }
  const auto lane = lanes_.find(lane_name(hook));
  if (--lane->second.active > 0) return hook;
  if (lane->second.waiting.empty()) {
    lanes_.erase(lane);
  } else {
    activate_next(lane->second);
  }
  return hook;
}

std::vector<Hook> Schedule::expire(std::uint64_t cutoff_ms) {
  std::vector<std::uint64_t> numbers;
  const auto collect = [&](std::uint64_t number) {
    const bool old = entries_.at(number).hook.at < cutoff_ms;
    if (old) numbers.push_back(number);
    return old;
  };
  std::vector<Hook> expired;
  for (auto& [name, lane] : lanes_) std::erase_if(lane.waiting, collect);
  for (const std::uint64_t number : std::exchange(numbers, {})) {
    expired.push_back(std::move(entries_.extract(number).mapped().hook));
  }
  std::erase_if(ready_, collect);
  std::erase_if(ready_retries_, collect);
  std::erase_if(pausing_, [&](const auto& paused) { return collect(paused.second); });
  for (const std::uint64_t number : numbers) expired.push_back(remove(number));
  return expired;
}

}  // namespace bida::hooks
