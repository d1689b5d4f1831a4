#pragma once

#include <algorithm>
#include <cstdint>

#include "model/time.hpp"

namespace bida::hooks {

/// The pause after so many failures: `first` after one, and then twice as long each time, up to `longest`.
inline model::Duration back_off(std::uint64_t failures, model::Duration first, model::Duration longest) {
  model::Duration pause = first;
  for (; failures > 1 && pause < longest; --failures) pause *= 2;
  return std::min(pause, longest);
}

}  // namespace bida::hooks
