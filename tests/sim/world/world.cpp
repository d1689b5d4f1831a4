#include "world/world.hpp"

#include <algorithm>

namespace bida::sim {
namespace {

constexpr int most_steps_in_one_millisecond = 10'000;

}  // namespace

Alarm::Alarm(World& world, std::function<void()> action) : world_(world), action_(std::move(action)) {
  world_.alarms_.push_back(this);
}

Alarm::~Alarm() {
  std::erase(world_.alarms_, this);
}

void World::run_for(Millis duration) {
  const Millis end = now_ + duration;
  for (int steps_at_once = 0;; ++steps_at_once) {
    Alarm* next = *std::min_element(alarms_.begin(), alarms_.end(),
                                    [](const Alarm* a, const Alarm* b) { return a->due_ < b->due_; });
    if (next->due_ > end) break;
    if (next->due_ > now_) steps_at_once = 0;
    require(steps_at_once < most_steps_in_one_millisecond, "a party spins: its deadline never moves on");
    now_ = std::max(now_, next->due_);
    next->due_ = no_time;
    const std::function<void()> action = next->action_;
    action();
  }
  now_ = end;
  counters_.virtual_ms += static_cast<std::uint64_t>(duration);
}

bool World::strikes(Fault fault) {
  const auto index = static_cast<std::size_t>(fault);
  if (calm_ || plan.chances[index] == 0 || !dice.chance(plan.chances[index])) return false;
  ++counters_.faults[index];
  trace("FAULT ", fault_names[index]);
  return true;
}

}  // namespace bida::sim
