#pragma once

// What `bida bench` can run. Each throws if the server fails it.

#include <functional>
#include <string>
#include <vector>

#include "bench/bida_wire.hpp"
#include "bench/load.hpp"

namespace bida::bench {

/// The server to measure.
struct Target {
  std::vector<Endpoint> endpoints;  ///< users are dealt out among them
  std::function<std::string(const std::string& user, bool admin)> make_token;
  std::string prefix;               ///< of the ids of all users and groups
  bool prefix_may_be_used = false;  ///< by an earlier run
  bool random_ids = false;

  [[nodiscard]] std::string name_of(std::size_t user) const { return prefix + "-" + std::to_string(user); }
  [[nodiscard]] BidaWire::Setup setup(std::size_t user, std::string chat, bool admin = false) const;
  /// Users 0 and 1 share a direct chat, then 2 and 3, and so on.
  [[nodiscard]] WireFactory pairs() const;
};

Report run_chat(const Target& target, const Plan& plan);
Report run_groups(const Target& target, const Plan& plan);
/// Admin connections send for `population` users, picked at random, who are not connected.
Report run_spread(const Target& target, Plan plan, std::size_t population);
Report run_idle(const Target& target, Plan plan);

/// Sends Plan::messages to a user who is away.
Report run_backlog(const Target& target, Plan plan);
/// That user returns, while a few others chat.
Report run_catch_up(const Target& target, const Plan& plan);
/// Two clients of the C++ SDK, each with its own database: one sends Plan::messages, and the other receives them.
Report run_sdk(const Target& target, const Plan& plan);

}  // namespace bida::bench
