#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <set>
#include <thread>
#include <type_traits>

#include "bida/client.hpp"
#include "client/core/core.hpp"
#include "client/fair_mutex.hpp"
#include "client/files/copy_folder.hpp"
#include "client/files/upload_threads.hpp"
#include "client/transport/transport.hpp"

namespace bida::client {

using TokenSource = std::function<std::string()>;

Now read_clocks();
/// Asks the app, and turns "none" into `no_token`.
Result<std::string> fetch_token(const TokenSource& source);
Error closed_error();

/// Runs a Core on real time, a real socket and two threads: one for the connection and one that waits for tokens.
/// Each upload that is under way has one more.
/// All methods may be called from any thread.
class Driver {
 public:
  /// `delete_store` removes the store from the disk. It is called at most once, while the store is still open.
  Driver(const Options& options, Endpoint endpoint, std::unique_ptr<Store> store, const Result<std::string>& token,
         std::function<Status()> delete_store);
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver() { close(); }

  void start();
  /// Ends the threads and releases the store. Every later call fails with `closed`.
  void close() { shut_down(false); }
  /// The same, and deletes the store. Fails with `closed` if the store had been released without being deleted.
  Status wipe();

  /// Calls `work(core)` under the lock and returns its Result. A StoreError becomes a `storage` error.
  template <typename Work>
  std::invoke_result_t<Work, Core&> read(const Work& work) {
    const std::lock_guard lock(mutex_);
    if (closing_) return closed_error();
    if (core_->wipe() && !*core_->wipe()) return core_->connection().reason;  // What could not be erased stays hidden.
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
    wake_connection();
    return result;
  }

  /// The same as read(), for what the app is about to show. That may give the connection something to ask for.
  template <typename Work>
  std::invoke_result_t<Work, Core&> show(const Work& work) {
    bool has_new_interests = false;
    auto result = read([&](Core& core) {
      auto shown = work(core);
      has_new_interests = core.has_new_interests();
      return shown;
    });
    if (has_new_interests) wake_connection();
    return result;
  }

  /// A wipe empties the outbox without sending it, which a wait for an answer must not take for success.
  enum class AfterWipe { fail, go_on };

  /// Blocks until `ready(core)`, which runs under the lock. Fails as Wait says, and when the client has stopped.
  Status await(const Wait& wait, const std::function<bool(Core&)>& ready, AfterWipe after_wipe = AfterWipe::fail);
  /// The same until `probe(core)` gives a Result, which it then returns.
  template <typename T>
  Result<T> await_result(const Wait& wait, const std::function<std::optional<Result<T>>(Core&)>& probe) {
    std::optional<Result<T>> result;
    const Status waited = await(wait, [&](Core& core) {
      result = probe(core);
      return result.has_value();
    });
    return result ? std::move(*result) : Result<T>(waited.error());
  }

  /// Also after close(), when it is what the next run will find.
  OutboxSize outbox_size();
  /// Ledger::erasures(), without waiting for the lock.
  std::uint64_t erasures() const { return erasures_; }
  bool closing() const { return closing_; }
  /// Stops when the client is closed, which is to end the copying and downloading on the app's threads.
  std::stop_token closing_token() const { return closing_source_.get_token(); }

  const Endpoint& endpoint() const { return endpoint_; }
  CopyFolder& copies() { return copies_; }
  /// Erases the copies that the outbox no longer needs. That can be slow, so it must not be called under the lock.
  void erase_released_copies();

 private:
  void wake_connection() {
    if (started_ && !wake_pending_.exchange(true)) transport_.wake();
  }
  void shut_down(bool deleting);
  Status delete_everything();
  UploadThreads::Reports upload_reports();
  void run_connection();
  bool network_has_changed(Now now);
  Output step(const Traffic& traffic, std::vector<std::string>& released_copies);
  void run_token_fetcher();

  TokenSource token_source_;
  std::function<Status()> delete_store_;
  const Endpoint endpoint_;
  CopyFolder copies_;
  std::stop_source closing_source_;
  Transport transport_;
  UploadThreads uploads_;  // Only the connection's thread uses this and the next two.
  std::set<std::string> addresses_;
  std::int64_t addresses_read_ms_ = 0;
  std::atomic<bool> started_ = false;
  std::atomic<bool> closing_ = false;
  std::atomic<bool> wake_pending_ = false;
  std::atomic<std::uint64_t> erasures_ = 0;

  FairMutex mutex_;  // Guards the next five.
  std::unique_ptr<Store> store_;
  std::unique_ptr<Core> core_;
  bool token_wanted_ = false;
  OutboxTotals final_totals_;
  std::optional<Status> deleted_;
  std::condition_variable_any token_changed_;
  std::condition_variable_any changed_;

  std::mutex lifecycle_;  // Guards the threads, and is taken before mutex_.
  std::thread connection_thread_;
  std::thread token_thread_;
};

}  // namespace bida::client
