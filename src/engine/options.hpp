#pragma once

#include <chrono>

#include "chat/access.hpp"

namespace bida::engine {

struct Options {
  chat::Policy policy;
  std::chrono::milliseconds inbox_retention = std::chrono::days(30);
  /// Only the simulator changes it, since its users have few chats.
  std::uint64_t most_unsorted_chats = chat::State::usual_unsorted_chats;
};

}  // namespace bida::engine
