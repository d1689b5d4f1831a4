#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace bida::client {

/// Serves its waiters in turn. The client's lock is held across disk syncs, so with std::mutex a thread that sends in a
/// loop could keep the connection's thread out until the server gave up on it.
class FairMutex {
 public:
  void lock() {
    std::unique_lock guard(mutex_);
    const std::uint64_t ticket = next_ticket_++;
    turn_changed_.wait(guard, [&] { return serving_ == ticket; });
  }

  void unlock() {
    const std::lock_guard guard(mutex_);
    ++serving_;
    turn_changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable turn_changed_;
  std::uint64_t next_ticket_ = 0;
  std::uint64_t serving_ = 0;
};

}  // namespace bida::client
