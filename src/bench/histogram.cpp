#include "bench/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace bida::bench {
namespace {

/// A bucket is a value's leading bits, and how far they are shifted.
constexpr unsigned leading_bits = 8;
constexpr std::uint64_t buckets_per_shift = 1U << leading_bits;
constexpr double ns_per_ms = 1e6;

}  // namespace

void Histogram::add(std::chrono::nanoseconds duration) {
  const auto ns = static_cast<std::uint64_t>(std::max<std::int64_t>(duration.count(), 0));
  const std::uint64_t shift = std::bit_width(ns >> leading_bits);
  const std::uint64_t bucket = shift * buckets_per_shift + (ns >> shift);
  if (bucket >= buckets_.size()) buckets_.resize(bucket + 1);
  ++buckets_[bucket];
  ++count_;
}

double Histogram::quantile_ms(double share) const {
  const auto rank = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(count_)));
  std::uint64_t seen = 0;
  for (std::uint64_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    seen += buckets_[bucket];
    if (seen < rank) continue;
    return static_cast<double>((bucket % buckets_per_shift + 1) << (bucket / buckets_per_shift)) / ns_per_ms;
  }
  return 0;
}

}  // namespace bida::bench
