#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "model/time.hpp"

namespace bida::server {

/// Sleeps until the deadline, or until the thread is asked to stop. False in that case.
inline bool rest_until(model::Instant deadline, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, stop, deadline, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace bida::server
