#pragma once

#include <cstdint>
#include <ctime>
#include <iomanip>
#include <sstream>
#include <string>

namespace bida::model {

/// "2026-03-01T09:30:00.250Z".
inline std::string iso_time(std::uint64_t unix_ms) {
  constexpr std::uint64_t ms_per_second = 1000;
  const auto seconds = static_cast<std::time_t>(unix_ms / ms_per_second);
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::ostringstream text;
  text << std::put_time(&parts, "%FT%T.") << std::setfill('0') << std::setw(3) << unix_ms % ms_per_second << 'Z';
  return text.str();
}

}  // namespace bida::model
