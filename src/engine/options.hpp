#pragma once

#include <chrono>

#include "chat/access.hpp"

namespace bida::engine {

struct Options {
  chat::Policy policy;
  std::chrono::milliseconds inbox_retention = std::chrono::days(30);
  /// How long a webhook may wait to be sent; 0 where none are.
  std::chrono::milliseconds webhook_retention{};
  /// How many threads may answer queries at once. As many again may search.
  std::size_t query_threads = 2;

  // Only the simulator changes these, since its users have few chats and write little.
  std::uint64_t most_unsorted_chats = chat::State::usual_unsorted_chats;
  /// How much of a batch one user may take, by chat::State::weight(). A cluster takes a quarter of it.
  std::uint64_t weight_per_turn = protocol::mib;
  /// How many messages one step of retention or of `group.delete` erases.
  std::size_t messages_per_chore_step = 1024;
  /// From the start of such a step that is full to the next, so that a backlog leaves most of the time to requests.
  std::chrono::milliseconds full_chore_step_period{8};
  /// To how many members of large groups one commit forwards. A cluster takes a quarter of it.
  std::size_t members_per_forwarding = 1024;
  /// How long a pass over a large group's attached members is given for each, before the next may start. It is somewhat
  /// more than one of them costs. A cluster gives four times as long.
  std::chrono::microseconds pass_time_per_member{30};
  /// A connection that has about this much to read is catching up, and does so on another thread.
  std::uint64_t catch_up_bytes = 48 * protocol::kib;
  /// How many bytes of events a thread reads at once for those, at least. For live pushes it reads eight times as many.
  std::size_t catch_up_group_bytes = 512 * protocol::kib;
};

}  // namespace bida::engine
