#pragma once

// Figures that one thread writes and any thread reads. Writing takes no lock and no locked instruction.

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>

namespace bida::server {

class Tally {
 public:
  void add(std::uint64_t amount = 1) { value_.store(value() + amount, std::memory_order_relaxed); }
  void subtract(std::uint64_t amount = 1) { value_.store(value() - amount, std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> value_ = 0;
};

/// A histogram of times.
struct Latencies {
  static constexpr auto bounds_us =
      std::to_array<std::uint64_t>({250, 500, 1'000, 2'500, 5'000, 10'000, 25'000, 50'000, 100'000, 250'000, 500'000,
                                    1'000'000, 2'500'000, 5'000'000, 10'000'000, 30'000'000});

  void observe(std::chrono::nanoseconds time) {
    const auto us = static_cast<std::uint64_t>(time / std::chrono::microseconds(1));
    const auto bucket = std::lower_bound(bounds_us.begin(), bounds_us.end(), us) - bounds_us.begin();
    buckets[static_cast<std::size_t>(bucket)].add();
    sum_us.add(us);
  }

  std::array<Tally, bounds_us.size() + 1> buckets;  ///< the last has no bound
  Tally sum_us;
};

}  // namespace bida::server
