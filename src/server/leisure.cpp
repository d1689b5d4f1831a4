#include "server/leisure.hpp"

#include <ctime>
#include <future>

#include "store/thread_priority.hpp"

namespace bida::server {
namespace {

/// This leaves the work about 1% of a core that chat wants whole, and all of one that it does not.
constexpr int lowest_priority_niceness = 19;
constexpr std::chrono::milliseconds shortest_measurement(100);
/// A process is busy once it uses a core for one part in so many.
constexpr int busy_share_divisor = 5;

std::chrono::nanoseconds processor_time(clockid_t of) {
  timespec time{};
  clock_gettime(of, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

void Leisure::measure() {
  const model::Instant now = std::chrono::steady_clock::now();
  if (now < measured_at_ + shortest_measurement) return;
  const auto others_time =
      processor_time(CLOCK_PROCESS_CPUTIME_ID) - processor_time(CLOCK_THREAD_CPUTIME_ID) - helpers_time_;
  is_process_busy_ = (others_time - others_time_) * busy_share_divisor > now - measured_at_;
  others_time_ = others_time;
  measured_at_ = now;
}

// A thread cannot get its priority back, so each piece of work has a new one.
void Leisure::run(const std::function<void()>& work) {
  measure();
  if (!is_process_busy_) return work();
  const auto help = [&] {
    store::lower_thread_priority(lowest_priority_niceness);
    work();
    return processor_time(CLOCK_THREAD_CPUTIME_ID);
  };
  helpers_time_ += std::async(std::launch::async, help).get();
}

}  // namespace bida::server
