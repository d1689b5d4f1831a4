#include "delivery/rate_limit.hpp"

#include <algorithm>

namespace bida::delivery {

using namespace model;

std::optional<Instant> Allowance::take(Instant now) {
  Instant before = paid_off_.load();
  for (;;) {
    const Instant after = std::max(before, now) + per_request_;
    if (after - now > burst_) return after - burst_;
    if (paid_off_.compare_exchange_weak(before, after)) return std::nullopt;
  }
}

void Allowance::charge(std::uint64_t requests) {
  Instant before = paid_off_.load();
  while (!paid_off_.compare_exchange_weak(before, before + per_request_ * static_cast<Duration::rep>(requests))) {
  }
}

std::shared_ptr<Allowance> RateLimiter::allowance_of(const Caller& caller, Instant now) {
  return per_second_ == 0 || caller.admin ? nullptr : find(requests_, caller.user, per_second_, burst_, now);
}

std::shared_ptr<Allowance> RateLimiter::typing_allowance_of(const std::string& user, Instant now) {
  constexpr std::uint64_t typing_per_second = 5;
  return find(typing_, user, typing_per_second, typing_per_second, now);
}

std::shared_ptr<Allowance> RateLimiter::find(Table& table, const std::string& user, std::uint64_t per_second,
                                             std::uint64_t burst, Instant now) {
  const std::lock_guard lock(mutex_);
  if (table.by_user.size() > table.prune_at_size) {
    std::erase_if(table.by_user,
                  [&](const auto& entry) { return entry.second.use_count() == 1 && entry.second->full(now); });
    table.prune_at_size = 2 * table.by_user.size();
  }
  std::shared_ptr<Allowance>& allowance = table.by_user[user];
  if (!allowance) {
    const Duration per_request = Duration(std::chrono::seconds(1)) / static_cast<Duration::rep>(per_second);
    allowance = std::make_shared<Allowance>(per_request, per_request * static_cast<Duration::rep>(burst));
  }
  return allowance;
}

}  // namespace bida::delivery
