#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/driver.hpp"

namespace bida::server {

/// Threads that take the engine's tasks in their order.
class TaskThreads {
 public:
  /// Runs on the thread with that number.
  using Run = std::function<void(engine::Task task, std::size_t thread)>;

  /// `name` shows in `top -H`.
  TaskThreads(const char* name, std::size_t count, Run run);

  void add(engine::Task task);

 private:
  void serve(const std::stop_token& stop, std::size_t thread);

  Run run_;
  std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<engine::Task> tasks_;
  std::vector<std::jthread> threads_;
};

}  // namespace bida::server
