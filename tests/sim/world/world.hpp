// Virtual time, chance, counters and the trace: all that the parties of one run share.
#pragma once

#include <functional>
#include <iostream>
#include <limits>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "world/plan.hpp"

namespace bida::sim {

/// Virtual milliseconds. They are also every party's steady clock.
using Millis = std::int64_t;
inline constexpr Millis no_time = std::numeric_limits<Millis>::max();

/// The product broke the promise or a rule.
class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Thrown through the product's code, which catches no such thing, to end a process in the middle of a step.
struct Crash {};

/// Ends a run that has come to one of the cases in which the promise is documented not to hold.
struct BeyondPromise {};

template <class... Parts>
[[noreturn]] void violated(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  throw Violation(text.str());
}

template <class... Parts>
void require(bool holds, const Parts&... parts) {
  if (!holds) violated(parts...);
}

class World;

/// Runs its action when virtual time reaches it. Nothing happens in a run but through an alarm.
class Alarm {
 public:
  /// The action may destroy the alarm.
  Alarm(World& world, std::function<void()> action);
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm();

  void set(Millis due) { due_ = due; }
  void no_later_than(Millis due) { due_ = std::min(due_, due); }

 private:
  friend class World;

  World& world_;
  std::function<void()> action_;
  Millis due_ = no_time;
};

class World {
 public:
  World(std::uint64_t seed, Counters& counters, bool tracing)
      : dice(seed), plan(dice), counters_(counters), tracing_(tracing) {}

  [[nodiscard]] Millis now() const { return now_; }
  /// What a correct wall clock shows.
  [[nodiscard]] Millis unix_ms() const { return unix_ms_at_start + now_; }
  Millis in(Millis low, Millis high) { return now_ + dice.between(low, high); }
  void run_for(Millis duration);

  /// Whether the fault happens at this opportunity. None does once it is calm.
  bool strikes(Fault fault);
  void calm_down() { calm_ = true; }
  [[nodiscard]] bool calm() const { return calm_; }
  void reach(Path path, std::size_t offset = 0) { ++counters_.paths.at(static_cast<std::size_t>(path) + offset); }

  template <class... Parts>
  void trace(const Parts&... parts) const {
    if (tracing_) ((std::cout << now_ << ' ') << ... << parts) << '\n';
  }

  Dice dice;
  const Plan plan;

 private:
  friend class Alarm;
  static constexpr Millis unix_ms_at_start = 1'800'000'000'000;

  Counters& counters_;
  bool tracing_;
  bool calm_ = false;
  Millis now_ = 1;
  std::vector<Alarm*> alarms_;
};

}  // namespace bida::sim
