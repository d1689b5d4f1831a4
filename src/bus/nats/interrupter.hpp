#pragma once

#include <atomic>
#include <chrono>
#include <thread>

namespace bida::bus {

/// Bounds a library call that blocks on a socket of its own. Once `patience` has passed, the blocking system calls of
/// the thread that made this fail with EINTR, until it is destroyed. It takes the signal SIGURG for that.
class Interrupter {
 public:
  explicit Interrupter(std::chrono::milliseconds patience);

  [[nodiscard]] bool has_fired() const { return fired_; }

 private:
  std::atomic<bool> fired_ = false;
  std::jthread thread_;
};

}  // namespace bida::bus
