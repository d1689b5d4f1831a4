#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "model/calls.hpp"
#include "model/time.hpp"

namespace bida::delivery {

/// One user's share of requests, across all their connections. Any thread may use it.
class Allowance {
 public:
  Allowance(model::Duration per_request, model::Duration burst) : per_request_(per_request), burst_(burst) {}

  /// Takes one request's worth; or takes nothing, and gives the time at which to try again.
  std::optional<model::Instant> take(model::Instant now);
  /// Adds a cost that became known afterwards. It delays the requests that follow.
  void charge(std::uint64_t requests);
  [[nodiscard]] bool full(model::Instant now) const { return paid_off_.load() <= now; }

 private:
  model::Duration per_request_;
  model::Duration burst_;
  std::atomic<model::Instant> paid_off_;  ///< when all that was taken will have come back
};

/// Keeps each user's allowances. Any thread may use it.
class RateLimiter {
 public:
  explicit RateLimiter(const protocol::Limits& limits)
      : per_second_(limits.requests_per_second), burst_(limits.request_burst) {}

  /// Null if the caller has no limit.
  std::shared_ptr<Allowance> allowance_of(const model::Caller& caller, model::Instant now);
  /// Typing is limited for everyone, whatever the limit on requests is.
  std::shared_ptr<Allowance> typing_allowance_of(const std::string& user, model::Instant now);

 private:
  struct Table {
    std::unordered_map<std::string, std::shared_ptr<Allowance>> by_user;
    std::size_t prune_at_size = 0;
  };

  std::shared_ptr<Allowance> find(Table& table, const std::string& user, std::uint64_t per_second, std::uint64_t burst,
                                  model::Instant now);

  std::uint64_t per_second_;
  std::uint64_t burst_;
  std::mutex mutex_;
  Table requests_;
  Table typing_;
};

}  // namespace bida::delivery
