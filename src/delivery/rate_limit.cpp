#include "delivery/rate_limit.hpp"

#include <algorithm>

namespace bida::delivery {

using namespace model;

namespace {

constexpr std::uint64_t typing_per_second = 5;
/// Enough for a person to tidy up, and about 3 MB a day for a client that is stuck in a loop.
constexpr Allowance::Rate writes_at_reserve{.units = 1, .period = std::chrono::seconds(10), .burst = 1000};

}  // namespace

std::optional<Instant> Allowance::take(std::uint64_t units, Instant now) {
  // More than the bucket holds could never be taken otherwise.
  const Duration cost = time_for(units);
  const Duration most_owed = std::max(burst_, cost);
  Instant before = paid_off_.load();
  for (;;) {
    const Instant after = std::max(before, now) + cost;
    if (after - now > most_owed) return after - most_owed;
    if (paid_off_.compare_exchange_weak(before, after)) return std::nullopt;
  }
}

void Allowance::charge(std::uint64_t units, Instant now) {
  Instant before = paid_off_.load();
  while (!paid_off_.compare_exchange_weak(before, std::max(before, now) + time_for(units))) {
  }
}

void Allowance::refund(std::uint64_t units) {
  if (units == 0) return;
  Instant before = paid_off_.load();
  while (!paid_off_.compare_exchange_weak(before, before - time_for(units))) {
  }
}

std::optional<Instant> Allowance::overdrawn_until(Instant now) const {
  const Instant paid_off = paid_off_.load();
  if (paid_off - now <= 2 * burst_) return std::nullopt;
  return paid_off - 2 * burst_;
}

RateLimiter::RateLimiter(const protocol::Limits& limits)
    : requests_{{limits.requests_per_second, std::chrono::seconds(1), limits.request_burst}},
      storage_{{limits.stored_bytes_per_day, std::chrono::days(1), limits.stored_bytes_burst}},
      typing_{{typing_per_second, std::chrono::seconds(1), typing_per_second}},
      at_reserve_{writes_at_reserve} {}

std::shared_ptr<Allowance> RateLimiter::allowance_of(const Caller& caller, Instant now) {
  return caller.admin ? nullptr : find(requests_, caller.user, now);
}

std::shared_ptr<Allowance> RateLimiter::storage_allowance_of(const Caller& caller, Instant now) {
  return caller.admin ? nullptr : find(storage_, caller.user, now);
}

std::shared_ptr<Allowance> RateLimiter::typing_allowance_of(const std::string& user, Instant now) {
  return find(typing_, user, now);
}

std::shared_ptr<Allowance> RateLimiter::reserve_allowance_of(const std::string& user, Instant now) {
  return find(at_reserve_, user, now);
}

void RateLimiter::charge_unclaimed(const Answer& answer, Instant now) {
  if (answer.payer.empty()) return;
  if (const auto requests = find(requests_, answer.payer, now)) requests->charge(answer.extra_cost, now);
  if (const auto storage = find(storage_, answer.payer, now)) storage->charge(answer.stored_bytes, now);
}

std::shared_ptr<Allowance> RateLimiter::find(Table& table, const std::string& user, Instant now) {
  if (table.rate.units == 0) return nullptr;
  const std::lock_guard lock(mutex_);
  if (table.by_user.size() > table.prune_at_size) {
    std::erase_if(table.by_user,
                  [&](const auto& entry) { return entry.second.use_count() == 1 && entry.second->full(now); });
    table.prune_at_size = 2 * table.by_user.size();
  }
  std::shared_ptr<Allowance>& allowance = table.by_user[user];
  if (!allowance) allowance = std::make_shared<Allowance>(table.rate);
  return allowance;
}

}  // namespace bida::delivery
