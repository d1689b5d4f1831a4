#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

namespace bida::bench {

/// Durations in buckets about 1% wide.
class Histogram {
 public:
  void add(std::chrono::nanoseconds duration);
  [[nodiscard]] std::uint64_t count() const { return count_; }
  /// The top of the bucket in which that share of the samples is reached: 0.99 gives p99, and 1 the maximum.
  [[nodiscard]] double quantile_ms(double share) const;

 private:
  std::vector<std::uint64_t> buckets_;
  std::uint64_t count_ = 0;
};

}  // namespace bida::bench
