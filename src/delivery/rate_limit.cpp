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
  if (per_second_ == 0 || caller.admin) return nullptr;
  const std::lock_guard lock(mutex_);
  if (by_user_.size() > prune_at_size_) {
    std::erase_if(by_user_,
                  [&](const auto& entry) { return entry.second.use_count() == 1 && entry.second->full(now); });
    prune_at_size_ = 2 * by_user_.size();
  }
  std::shared_ptr<Allowance>& allowance = by_user_[caller.user];
  if (!allowance) {
    const Duration per_request = Duration(std::chrono::seconds(1)) / static_cast<Duration::rep>(per_second_);
    allowance = std::make_shared<Allowance>(per_request, per_request * static_cast<Duration::rep>(burst_));
  }
  return allowance;
}

}  // namespace bida::delivery
