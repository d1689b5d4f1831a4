#pragma once

// The heavy things that a server's default limits let one user do.

#include <functional>
#include <optional>
#include <span>

#include "bench/workloads.hpp"

namespace bida::bench {

class Admin;

/// What the busy user does on each connection.
struct Work {
  std::size_t connections = 0;
  std::size_t in_flight = 1;  ///< on each connection
  /// The fields of a connection's request with that number. Both count from 0.
  std::function<std::string(std::size_t connection, std::uint64_t number)> request;
  /// If set, a whole frame that goes ahead of each request.
  std::function<std::string(std::size_t connection, std::uint64_t number)> signal;
  /// If not 0, a connection asks nothing. It receives this many messages from the oldest on, and then starts again.
  std::uint64_t backlog = 0;
  std::size_t online = 0;  ///< users 1 to this are connected too
};

/// What a kind is prepared with. The busy user is user 0 of `target`, whose prefix no other kind has.
struct Stage {
  const Target& target;
  const BusyPlan& plan;
  Admin& admin;
};

struct BusyKind {
  std::string_view name;
  /// Stores what the work needs. Gives nothing if the server does not allow it.
  std::optional<Work> (*prepare)(const Stage& stage);
  std::string_view server_flag;  ///< what allows it
};

/// The length of a backlog's texts, each of which is a Stamp.
inline constexpr std::size_t backlog_text_bytes = 200;

std::span<const BusyKind> busy_kinds();

}  // namespace bida::bench
