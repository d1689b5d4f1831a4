#pragma once

#include <chrono>

#include "model/time.hpp"

namespace bida::server {

inline model::Now read_clock() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return {std::chrono::steady_clock::now(), static_cast<std::uint64_t>(since_epoch / std::chrono::milliseconds(1))};
}

}  // namespace bida::server
