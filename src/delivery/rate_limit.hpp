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

/// One user's token bucket, shared by all their connections. Its units are requests or bytes. Any thread may use it.
class Allowance {
 public:
  /// `units` come back in each `period`, and the bucket holds `burst` of them.
  struct Rate {
    std::uint64_t units = 0;
    model::Duration period{};
    std::uint64_t burst = 0;
  };

  explicit Allowance(const Rate& rate)
      : per_unit_(rate.period / static_cast<model::Duration::rep>(rate.units)), burst_(time_for(rate.burst)) {}

  /// Takes that many units; or takes nothing, and gives the time at which to try again.
  std::optional<model::Instant> take(std::uint64_t units, model::Instant now);
  /// Adds a cost that became known afterwards. It delays what follows.
  void charge(std::uint64_t units, model::Instant now);
  /// Gives back units that were taken and not used.
  void refund(std::uint64_t units);
  /// If charges have gone a whole further burst past empty, gives the time at which they no longer will have.
  [[nodiscard]] std::optional<model::Instant> overdrawn_until(model::Instant now) const;
  [[nodiscard]] bool full(model::Instant now) const { return paid_off_.load() <= now; }

 private:
  [[nodiscard]] model::Duration time_for(std::uint64_t units) const {
    return per_unit_ * static_cast<model::Duration::rep>(units);
  }

  model::Duration per_unit_;
  model::Duration burst_;
  std::atomic<model::Instant> paid_off_;  ///< when all that was taken will have come back
};

/// Keeps each user's allowances. Any thread may use it.
class RateLimiter {
 public:
  explicit RateLimiter(const protocol::Limits& limits);

  /// These two give null if the caller has no such limit. The first counts requests, and the second stored bytes.
  std::shared_ptr<Allowance> allowance_of(const model::Caller& caller, model::Instant now);
  std::shared_ptr<Allowance> storage_allowance_of(const model::Caller& caller, model::Instant now);
  /// Typing is limited for everyone, whatever the limit on requests is.
  std::shared_ptr<Allowance> typing_allowance_of(const std::string& user, model::Instant now);
  /// Counts the writes without content that a user makes while the disk is down to its reserve.
  std::shared_ptr<Allowance> reserve_allowance_of(const std::string& user, model::Instant now);

  /// Charges for a write whose connection was gone before its answer came. Otherwise closing early would make it free.
  void charge_unclaimed(const model::Answer& answer, model::Instant now);

 private:
  struct Table {
    Allowance::Rate rate;
    std::unordered_map<std::string, std::shared_ptr<Allowance>> by_user;
    std::size_t prune_at_size = 0;
  };

  std::shared_ptr<Allowance> find(Table& table, const std::string& user, model::Instant now);

  std::mutex mutex_;
  Table requests_;
  Table storage_;
  Table typing_;
  Table at_reserve_;
};

}  // namespace bida::delivery
