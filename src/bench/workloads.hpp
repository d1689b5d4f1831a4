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
/// Enrols `members` in one group, sends it Plan::messages while they are away, and then has Plan::users of them online.
Report run_large(const Target& target, const Plan& plan, std::size_t members);
/// One of `members` streams a reply for Plan::duration, while the rest of Plan::users follow it.
Report run_stream(const Target& target, const Plan& plan, std::size_t members);
/// Admin connections send for `population` users, picked at random, who are not connected.
Report run_spread(const Target& target, Plan plan, std::size_t population);
Report run_idle(const Target& target, Plan plan);

/// Sends Plan::messages to a user who is away.
Report run_backlog(const Target& target, Plan plan);
/// That user returns, while a few others chat.
Report run_catch_up(const Target& target, const Plan& plan);
/// Two clients of the C++ SDK, each with its own database: one sends Plan::messages, and the other receives them.
Report run_sdk(const Target& target, const Plan& plan);

struct DayPlan {
  /// The population is a multiple of this, so that its groups come out even.
  static constexpr std::size_t population_unit = 1000;

  std::size_t population = 1'000'000;  ///< at least twice Plan::users, who are connected
  std::uint64_t steps = 12;
  std::chrono::milliseconds step = std::chrono::seconds(4);
};

/// Stores the chats and groups that run_day() uses, unless an earlier run with this prefix and population has.
Report run_fill(const Target& target, std::size_t population, std::size_t text_bytes);
/// An app's mixed traffic: at Plan::rate, or without one in steps that search for the highest rate with short waits.
Report run_day(const Target& target, const Plan& plan, const DayPlan& day);

struct BusyPlan {
  std::vector<std::string> kinds;  ///< all of them if empty
  std::size_t connections = 100;   ///< of the busy user
  std::size_t group_size = 2000;
  std::size_t online = 300;  ///< members of the group who are connected
  std::size_t chats = 1200;  ///< in the busy user's list
  std::uint64_t backlog = 10'000;
};

/// Plan::users bystanders chat at Plan::rate, while one user does each kind of heavy work for Plan::duration.
Report run_busy(const Target& target, const Plan& plan, const BusyPlan& busy);

struct SearchPlan {
  /// With fewer, an ordinary user's chats would not all be with different people.
  static constexpr std::size_t fewest_users = 15;

  std::string corpus;  ///< a file with a message on each line
  std::uint64_t messages = 100'000;
  std::size_t users = 10'000;     ///< ordinary ones
  std::size_t group_size = 5000;  ///< of the big group, and less than `users`
  std::size_t chats = 3000;       ///< of the one user who has many
  std::size_t queries = 40;       ///< of each kind, for each language and sort of user
};

/// Stores what run_search() searches, unless an earlier run with this prefix and plan has.
Report run_search_fill(const Target& target, const SearchPlan& plan);
/// Times searches of each kind, one at a time, and checks their results against a plain scan.
Report run_search(const Target& target, const SearchPlan& plan);

}  // namespace bida::bench
