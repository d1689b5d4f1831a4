#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "model/calls.hpp"
#include "model/time.hpp"

// Only declared: the network's files include this one, and take long to compile.
namespace bida::bus {
struct Notice;
}
namespace bida::engine {
class Engine;
}

namespace bida::server {

/// Drives the engine on a thread of its own, so that no network thread ever waits for the store.
class EngineThread {
 public:
  /// Called on any thread.
  using Deliver = std::function<void(std::vector<model::Reply>)>;

  EngineThread();
  EngineThread(const EngineThread&) = delete;
  EngineThread& operator=(const EngineThread&) = delete;
  ~EngineThread();

  /// Before the first submit(). `engine` is this thread's alone until stop().
  void start(engine::Engine& engine, Deliver deliver);
  /// Commits what is waiting first.
  void stop();

  /// From any thread. It empties `calls`.
  void submit(std::vector<model::Call>& calls);
  /// From any thread.
  void hear(bus::Notice notice);
  /// Whether it can commit: the store has not failed, and does not hang. From any thread.
  [[nodiscard]] bool ready() const;

 private:
  void run();
  /// Hands the engine what has come, waiting for something until `deadline`. False once told to stop.
  bool take_input(model::Instant deadline);
  void turn_away(std::vector<model::Call>& calls);
  void report_trouble();

  engine::Engine* engine_ = nullptr;
  Deliver deliver_;
  std::vector<model::Call> taken_;
  std::atomic<bool> ready_ = true;
  std::atomic<model::Instant> working_since_ = model::never;

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::vector<model::Call> calls_;
  std::vector<bus::Notice> notices_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace bida::server
