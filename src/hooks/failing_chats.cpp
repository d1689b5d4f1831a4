#include "hooks/failing_chats.hpp"

#include "hooks/back_off.hpp"

namespace bida::hooks {

using namespace model;
using namespace std::chrono_literals;

namespace {

/// Long enough to outlast a blip, and short enough to end before an SDK gives up on the connection after 10 s.
constexpr Duration time_alone_before_rejecting = 6s;
constexpr std::uint64_t lone_failures_before_rejecting = 3;
/// A check and its control take turns, so a load balancer with one dead instance of two could give that one every
/// attempt. Two attempts in a row reach both.
constexpr std::uint64_t failures_before_a_control = 2;
constexpr Duration first_check_pause = 250ms;
constexpr Duration longest_check_pause = 2s;
constexpr Duration longest_check_pause_alone = 1s;
/// Longer than an SDK waits before it reconnects.
constexpr Duration memory_of_a_failure = 1min;

}  // namespace

void FailingChats::note_answer(const std::string& key) {
  ++answers_;
  records_.erase(key);
}

FailingChats::Record& FailingChats::record_of(const std::string& key, Instant now) {
  const auto forgotten = [&](const Record& record) { return record.failed_at + memory_of_a_failure < now; };
  if (now >= sweep_due_) {
    std::erase_if(records_, [&](const auto& entry) { return forgotten(entry.second); });
    sweep_due_ = now + memory_of_a_failure;
  }
  Record& record = records_[key];
  if (forgotten(record)) record = {};
  if (record.failures == 0) ++chats_failed_;
  return record;
}

FailingChats::Advice FailingChats::note_failure(const std::string& key, Evidence evidence, bool first_attempt,
                                                Instant now) {
  Record& record = record_of(key, now);
  const bool by_others = evidence == Evidence::other_connections;
  const bool widespread = by_others ? chats_failed_ != record.chats_failed_seen : evidence == Evidence::control_failed;
  const bool others_answered = by_others ? answers_ != record.answers_seen : evidence == Evidence::control_answered;
  const bool alone = others_answered && !widespread;

  ++record.failures;
  record.failed_at = now;
  record.answers_seen = answers_;
  record.chats_failed_seen = chats_failed_;
  if (widespread) record.lone_failures = 0;
  if (alone) ++record.lone_failures;
  if (alone && record.lone_failures == 1) record.alone_since = now;

  const bool hopeless =
      record.lone_failures >= lone_failures_before_rejecting && now >= record.alone_since + time_alone_before_rejecting;
  if (hopeless && alone) return {.reject = true};
  if (hopeless && first_attempt) return {.ask_control = true};
  const Duration longest = record.lone_failures > 0 ? longest_check_pause_alone : longest_check_pause;
  return {.pause = back_off(record.failures, first_check_pause, longest),
          .ask_control = record.failures >= failures_before_a_control};
}

}  // namespace bida::hooks
