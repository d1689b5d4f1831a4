#pragma once

#include <chrono>
#include <functional>

#include "model/time.hpp"

namespace bida::server {

/// Runs one thread's background work so that it gives way to chat. While the rest of the process is busy, the work gets
/// the lowest priority. Otherwise it keeps the usual one, or other programs on a busy machine would starve it.
class Leisure {
 public:
  /// Returns once `work` is done, and throws what it throws. The caller's own priority never changes.
  void run(const std::function<void()>& work);

 private:
  void measure();

  model::Instant measured_at_;
  std::chrono::nanoseconds others_time_{};   ///< the processor time that the rest of the process had used by then
  std::chrono::nanoseconds helpers_time_{};  ///< that of the threads on which it has run work
  bool is_process_busy_ = false;
};

}  // namespace bida::server
