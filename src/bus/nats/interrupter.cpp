#include "bus/nats/interrupter.hpp"

#include <pthread.h>

#include <condition_variable>
#include <csignal>
#include <mutex>

namespace bida::bus {
namespace {

/// A signal that comes between two system calls interrupts neither, so it is repeated.
constexpr std::chrono::milliseconds interruption_period(50);

}  // namespace

Interrupter::Interrupter(std::chrono::milliseconds patience) {
  // Without SA_RESTART, a handler that does nothing is enough.
  struct sigaction action {};
  action.sa_handler = [](int) {};
  sigaction(SIGURG, &action, nullptr);

  thread_ = std::jthread([this, patience, target = pthread_self()](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    const auto is_stopped = [&] { return stop.stop_requested(); };
    for (auto pause = patience; !stopped.wait_for(lock, stop, pause, is_stopped); pause = interruption_period) {
      fired_ = true;
      pthread_kill(target, SIGURG);
    }
  });
}

}  // namespace bida::bus
