#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace bida::model {

using Instant = std::chrono::steady_clock::time_point;
using Duration = std::chrono::steady_clock::duration;

/// The deadline of something that waits for nothing.
inline constexpr Instant never = Instant::max();

/// The time as the logic is told it. Timers follow `steady` alone, so a jump of the wall clock moves none of them.
struct Now {
  Instant steady;
  std::uint64_t unix_ms = 0;
};

/// The Unix time that long ago, or 0.
inline std::uint64_t ms_before(Now now, std::chrono::milliseconds time) {
  return now.unix_ms - std::min(now.unix_ms, static_cast<std::uint64_t>(time.count()));
}

}  // namespace bida::model
