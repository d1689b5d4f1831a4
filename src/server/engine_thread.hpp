#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "model/calls.hpp"
#include "model/time.hpp"
#include "server/damage_log.hpp"
#include "server/metrics/tallies.hpp"

// Only declared: the network's files include this one, and take long to compile.
namespace bida::bus {
struct Notice;
}
namespace bida::engine {
class Engine;
}

namespace bida::server {

/// Stands between the connections and the engine, on the engine's thread, and may hold calls back.
class Screen {
 public:
  virtual ~Screen() = default;

  /// Takes a call in the engine's place.
  virtual void handle(model::Call call) = 0;
  /// Sees every reply before its connection does.
  virtual void observe(model::Reply& reply) = 0;
  /// Between two batches.
  virtual void advance() = 0;
};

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
  /// Before start(). `screen` is this thread's alone until stop().
  void screen_with(Screen& screen) { screen_ = &screen; }
  /// Commits what is waiting first.
  void stop();

  /// From any thread. It empties `calls`.
  void submit(std::vector<model::Call>& calls);
  /// From any thread.
  void hear(bus::Notice notice);
  /// Runs `task` on the engine's thread between two batches, unless that stops first. From any thread.
  void post(std::function<void()> task);
  /// Runs `work` there, where it may use the store, and waits for it. False if the store has failed, or after
  /// stop(). A store::Damaged that `work` throws is thrown here. From another thread.
  bool borrow_store(const std::function<void()>& work);
  /// How long each batch that committed something took. From any thread.
  [[nodiscard]] const Latencies& commit_latencies() const { return commit_latencies_; }
  /// Has all the damage that the engine meets. From any thread.
  DamageLog& damage_log() { return damage_log_; }
  /// Whether it can commit: the store has not failed, and does not hang. From any thread.
  [[nodiscard]] bool ready() const;

 private:
  void run();
  /// Hands the engine what has come, waiting for something until `deadline`. False once told to stop.
  bool take_input(model::Instant deadline);
  void turn_away(std::vector<model::Call>& calls);
  void hand_over_replies();
  void report_trouble();

  engine::Engine* engine_ = nullptr;
  Screen* screen_ = nullptr;
  Deliver deliver_;
  std::vector<model::Call> taken_;
  std::atomic<bool> ready_ = true;
  std::atomic<model::Instant> working_since_ = model::never;
  Latencies commit_latencies_;
  DamageLog damage_log_;
  std::string logged_trouble_;
  model::Instant trouble_logged_at_;

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::vector<model::Call> calls_;
  std::vector<bus::Notice> notices_;
  std::vector<std::function<void()>> tasks_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace bida::server
