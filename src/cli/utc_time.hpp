#pragma once

#include <fmt/chrono.h>

#include <cstdint>
#include <string>

namespace bida::cli {

/// "2026-03-01 09:30:00.250 UTC".
inline std::string utc_time(std::uint64_t unix_ms) {
  constexpr std::uint64_t ms_per_second = 1000;
  return fmt::format("{:%F %T}.{:03} UTC", fmt::gmtime(static_cast<std::time_t>(unix_ms / ms_per_second)),
                     unix_ms % ms_per_second);
}

}  // namespace bida::cli
