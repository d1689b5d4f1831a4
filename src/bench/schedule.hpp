#pragma once

#include <cstdint>
#include <optional>

#include "bench/link.hpp"

namespace bida::bench {

/// Evenly spaced times, from now on. None is skipped for being late, so that a stall is not hidden.
class Schedule {
 public:
  explicit Schedule(double per_second) : period_(1 / per_second) {}

  [[nodiscard]] Clock::time_point next() const {
    return start_ + std::chrono::duration_cast<Clock::duration>(period_ * static_cast<double>(taken_));
  }

  /// The next time, if it has come.
  std::optional<Clock::time_point> take(Clock::time_point now) {
    const Clock::time_point due = next();
    if (due > now) return std::nullopt;
    ++taken_;
    return due;
  }

 private:
  std::chrono::duration<double> period_;
  Clock::time_point start_ = Clock::now();
  std::uint64_t taken_ = 0;
};

/// Says whose turn it is to ping, so that each of `connections` does so before the server's idle timeout.
class PingRota {
 public:
  explicit PingRota(std::size_t connections)
      : connections_(connections), schedule_(static_cast<double>(connections) / seconds_between_pings) {}

  std::optional<std::size_t> take(Clock::time_point now) {
    if (!schedule_.take(now)) return std::nullopt;
    return taken_++ % connections_;
  }

 private:
  static constexpr double seconds_between_pings = 20;

  std::size_t connections_;
  Schedule schedule_;
  std::size_t taken_ = 0;
};

}  // namespace bida::bench
