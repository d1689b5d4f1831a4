#pragma once

#include <chrono>

#include "chat/access.hpp"

namespace bida::engine {

struct Options {
  chat::Policy policy;
  std::chrono::milliseconds inbox_retention = std::chrono::days(30);
  /// How many threads may answer queries at once.
  std::size_t query_threads = 2;

  // Only the simulator changes these, since its users have few chats and write little.
  std::uint64_t most_unsorted_chats = chat::State::usual_unsorted_chats;
  /// How much of a batch one user may take, by chat::State::weight(). A cluster takes a quarter of it.
  std::uint64_t weight_per_turn = protocol::mib;
  /// A connection that has about this much to read is catching up, and does so on another thread.
  std::uint64_t catch_up_bytes = 48 * protocol::kib;
};

}  // namespace bida::engine
