#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>
#include <thread>
#include <vector>

#include "engine/driver.hpp"
#include "model/calls.hpp"
#include "model/time.hpp"
#include "server/damage_log.hpp"
#include "server/metrics/tallies.hpp"
#include "server/task_threads.hpp"

// Only declared: the network's files include this one, and take long to compile.
namespace bida::bus {
struct Notice;
}
namespace bida::engine {
class Engine;
}

namespace bida::server {

class Metrics;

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

/// Drives the engine on a thread of its own, with one more for syncs and a pool for reads, so that no network thread
/// ever waits for the store.
class EngineThread final : public engine::Driver {
 public:
  /// Called on any thread.
  using Deliver = std::function<void(std::vector<model::Reply>)>;

  EngineThread();
  EngineThread(const EngineThread&) = delete;
  EngineThread& operator=(const EngineThread&) = delete;
  ~EngineThread() override;

  /// First of all. `engine` is this thread's alone from begin() until stop().
  void drive(engine::Engine& engine, Metrics& metrics);
  /// Before the first submit(). `await_network` waits until what has been delivered so far has been taken in.
  void begin(Deliver deliver, std::function<void()> await_network);
  /// Before begin(). `screen` is this thread's alone until stop().
  void screen_with(Screen& screen) { screen_ = &screen; }
  /// Commits what is waiting first.
  void stop();

  /// From any thread. It empties `calls`.
  void submit(std::vector<model::Call>& calls);
  /// From any thread.
  void hear(bus::Notice notice);
  /// Runs `task` on the engine's thread between two batches, unless that stops first. From any thread.
  void post(std::function<void()> task);
  /// Runs `work` there, where it may use the store, and waits until all that it has seen or staged is durable. False if
  /// the store has failed, or after stop(). A store::Damaged that `work` throws is thrown here. From another thread.
  bool borrow_store(const std::function<void()>& work);
  /// Runs `reading` on the caller's thread, where it may call Store::read(). False if the store has failed.
  bool while_store_is_open(const std::function<void()>& reading);
  /// Has all the damage that the engine meets. From any thread.
  DamageLog& damage_log() { return damage_log_; }
  /// Whether it can commit: the store has not failed, and does not hang. From any thread.
  [[nodiscard]] bool ready() const;
  /// Whether writes have lately had to queue for their batch. From any thread.
  [[nodiscard]] bool is_backed_up(model::Instant now) const { return now < backed_up_until_.load(); }

 private:
  /// What other threads have left for the engine's.
  struct Input {
    std::vector<model::Call> calls;
    model::Instant first_call_at;
    std::vector<bus::Notice> notices;
    std::vector<engine::Task> done_tasks;
    std::vector<model::Reply> replies_to_screen;
    std::vector<std::function<void()>> posted;
    bool stop = false;

    [[nodiscard]] bool empty() const;
  };

  void start(engine::Task task) override;
  void deliver(std::vector<model::Reply> replies) override;
  void note_write_wait(model::Duration wait) override;
  void note_messages(std::uint64_t count) override { messages_.add(count); }
  void reopen_store(const std::function<void()>& recover) override;

  void run();
  /// Hands the engine what has come, waiting for something until `deadline`.
  void take_input(model::Instant deadline);
  /// Changes `input_` under its lock, and wakes the engine's thread.
  void add_input(const auto& change);
  void run_sync(engine::Task task);
  void turn_away(std::vector<model::Call>& calls);
  void report_trouble();

  engine::Engine* engine_ = nullptr;
  Screen* screen_ = nullptr;
  Deliver deliver_;
  Input taken_;
  std::atomic<bool> ready_ = true;
  std::atomic<model::Instant> working_since_ = model::never;
  std::atomic<model::Instant> syncing_since_ = model::never;
  std::atomic<model::Instant> backed_up_until_{};
  std::atomic<std::size_t> syncs_under_way_ = 0;
  std::atomic<model::Duration> usual_sync_time_{};
  // No two syncs run at once, so each of these has one writer at a time.
  Latencies commit_latencies_;
  Tally messages_;
  Latencies write_waits_;
  std::deque<Latencies> read_waits_;  ///< for each reader
  DamageLog damage_log_;
  std::string logged_trouble_;
  model::Instant trouble_logged_at_;
  model::Instant read_failure_log_due_;

  std::shared_mutex reopening_;
  bool store_is_open_ = true;  ///< under `reopening_`

  std::mutex mutex_;
  std::condition_variable arrived_;
  Input input_;
  bool stopping_ = false;
  std::optional<TaskThreads> syncer_;
  std::optional<TaskThreads> readers_;
  std::thread thread_;
};

}  // namespace bida::server
