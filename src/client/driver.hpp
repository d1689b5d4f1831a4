#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <thread>
#include <type_traits>

#include "bida/client.hpp"
#include "client/core/core.hpp"
#include "client/fair_mutex.hpp"
#include "client/transport/transport.hpp"

namespace bida::client {

using TokenSource = std::function<std::string()>;

Now read_clocks();
/// Asks the app, and turns "none" into `no_token`.
Result<std::string> fetch_token(const TokenSource& source);
Error closed_error();

/// Runs a Core on real time, a real socket and two threads: one for the connection and one that waits for tokens.
/// All methods may be called from any thread.
class Driver {
 public:
  Driver(const Options& options, Endpoint endpoint, std::unique_ptr<Store> store, const Result<std::string>& token);
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver() { close(); }

  void start();
  /// Ends the threads and releases the store. Every later call fails with `closed`. If this is the call that releases
  /// the store, it runs `before_release` just before.
  void close(const std::function<void()>& before_release = {});

  /// Calls `work(core)` under the lock and returns its Result. A StoreError becomes a `storage` error.
  template <typename Work>
  std::invoke_result_t<Work, Core&> read(const Work& work) {
    const std::lock_guard lock(mutex_);
    if (closing_) return closed_error();
    try {
      return work(*core_);
    } catch (const StoreError& error) {
      return storage_error(error);
    }
  }

  /// The same for work that the connection or a waiting thread must hear of.
  template <typename Work>
  std::invoke_result_t<Work, Core&> change(const Work& work) {
    auto result = read(work);
    changed_.notify_all();
    if (started_ && !wake_pending_.exchange(true)) transport_.wake();
    return result;
  }

  /// Blocks until `ready(core)`, which runs under the lock. Fails as Wait says, and when the client has stopped.
  Status await(const Wait& wait, const std::function<bool(Core&)>& ready);

  /// Also after close(), when it is what the next run will find.
  OutboxSize outbox_size();
  /// Ledger::erasures(), without waiting for the lock.
  std::uint64_t erasures() const { return erasures_; }
  bool closing() const { return closing_; }

 private:
  void run_connection();
  Output step(const Traffic& traffic);
  void run_token_fetcher();

  TokenSource token_source_;
  Transport transport_;
  std::atomic<bool> started_ = false;
  std::atomic<bool> closing_ = false;
  std::atomic<bool> wake_pending_ = false;
  std::atomic<std::uint64_t> erasures_ = 0;

  FairMutex mutex_;  // Guards the next four.
  std::unique_ptr<Store> store_;
  std::unique_ptr<Core> core_;
  bool token_wanted_ = false;
  OutboxTotals final_totals_;
  std::condition_variable_any token_changed_;
  std::condition_variable_any changed_;

  std::mutex lifecycle_;  // Guards the threads, and is taken before mutex_.
  std::thread connection_thread_;
  std::thread token_thread_;
};

}  // namespace bida::client
