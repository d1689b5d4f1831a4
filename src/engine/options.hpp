#pragma once

#include <chrono>

#include "chat/access.hpp"

namespace bida::engine {

struct Options {
  chat::Policy policy;
  std::chrono::milliseconds inbox_retention = std::chrono::days(30);
};

}  // namespace bida::engine
