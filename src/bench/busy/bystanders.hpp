#pragma once

#include <memory>
#include <stop_token>

#include "bench/workloads.hpp"

namespace bida::bench {

/// Pairs of users who send Plan::rate messages a second in all, and a small query after every few. They have a loop of
/// their own, so that another thread can run them.
class Bystanders {
 public:
  /// Each counts from the time that was scheduled.
  struct Waits {
    Histogram received;
    Histogram confirmed;
    Histogram queried;
  };

  /// Returns once they are connected.
  Bystanders(const Target& target, const Plan& plan);
  ~Bystanders();

  /// Sends until it is told to stop, and then waits for all that is on its way.
  Waits run(const std::stop_token& stop);

 private:
  class Bystander;

  Plan plan_;
  Loop loop_;
  std::vector<std::unique_ptr<Bystander>> users_;
  Waits waits_;
  std::uint64_t awaited_ = 0;  ///< answers and deliveries
};

/// The bystanders get a thread, so that the time which the generator spends meanwhile is not in their waits.
Bystanders::Waits while_bystanders_chat(const Target& target, const Plan& plan, const std::function<void()>& meanwhile);

}  // namespace bida::bench
