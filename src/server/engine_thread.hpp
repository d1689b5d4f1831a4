#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/engine.hpp"

namespace bida::server {

/// Drives the engine on a thread of its own, so that no network thread ever waits for the disk.
class EngineThread {
 public:
  /// Called on the engine's thread.
  using Deliver = std::function<void(std::vector<model::Reply>)>;

  EngineThread(store::Store& store, const engine::Options& options) : engine_(store, nullptr, options) {}
  EngineThread(const EngineThread&) = delete;
  EngineThread& operator=(const EngineThread&) = delete;
  ~EngineThread() { stop(); }

  void start(Deliver deliver);
  /// Commits what is waiting first.
  void stop();

  /// From any thread. It empties `calls`.
  void submit(std::vector<model::Call>& calls);
  /// Whether it can commit. From any thread.
  [[nodiscard]] bool ready() const { return ready_; }

 private:
  void run(const Deliver& deliver);
  /// Hands the engine the calls that have come, waiting for one until `deadline`. False once told to stop.
  bool take_calls(model::Instant deadline);
  void report_trouble();

  engine::Engine engine_;
  std::vector<model::Call> taken_;
  std::atomic<bool> ready_ = true;

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::vector<model::Call> calls_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace bida::server
