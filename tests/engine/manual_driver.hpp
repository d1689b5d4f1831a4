#pragma once

#include <deque>
#include <iterator>
#include <utility>

#include "engine/engine.hpp"

namespace bida::test {

/// Keeps an engine's tasks until the test runs them, on its own thread.
class ManualDriver final : public engine::Driver {
 public:
  using Kind = engine::Task::Kind;

  void start(engine::Task task) override { tasks.push_back(std::move(task)); }
  void deliver(std::vector<model::Reply> more) override { std::ranges::move(more, std::back_inserter(replies)); }

  /// Runs and finishes the tasks of one kind that are waiting now. False if there was none.
  bool run_tasks(Kind kind, engine::Engine& engine, model::Now now) {
    const std::size_t count = tasks.size();
    for (engine::Task& task : std::exchange(tasks, {})) {
      if (task.kind == kind) {
        task.run();
        engine.finish(task, now);
      } else {
        tasks.push_back(std::move(task));
      }
    }
    return tasks.size() < count;
  }

  /// One step of the engine, and the tasks that it starts.
  void step(engine::Engine& engine, model::Now now) {
    engine.step(now);
    run_tasks(Kind::sync, engine, now);
    run_tasks(Kind::read, engine, now);
  }

  /// Whether step() has anything to do.
  [[nodiscard]] bool busy(const engine::Engine& engine, model::Now now) const {
    return !tasks.empty() || engine.deadline() <= now.steady;
  }

  std::deque<engine::Task> tasks;
  std::vector<model::Reply> replies;
};

}  // namespace bida::test
