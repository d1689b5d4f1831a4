#include "cli/archive/remote.hpp"

#include <algorithm>
#include <array>

namespace bida::cli::archive {

Remote::Remote(const ClientFlags& flags, std::chrono::milliseconds timeout, const Stop& stop, Progress& progress)
    : flags_(flags),
      timeout_(timeout),
      stop_(stop),
      reporter_(flags.outage_reporter([&progress](std::string_view text) { progress.note(text); })) {}

void Remote::report_state(const Connection& state) {
  const std::lock_guard lock(mutex_);
  reporter_(state);
}

void throw_if_stopped(const Stop& stop) {
  if (stop.requested()) throw CommandError(Exit::unfinished, "stopped before the end");
}

void Patience::check() const {
  throw_if_stopped(remote_.stop_);
  if (std::chrono::floor<std::chrono::milliseconds>(Clock::now() - progress_at_) < remote_.timeout_) return;
  const std::string cause = cause_.empty() ? "" : " (" + cause_ + ")";
  throw CommandError(Exit::unfinished, "the server has not answered within --timeout" + cause);
}

void Patience::note_progress() {
  progress_at_ = Clock::now();
  delay_ = {};
  cause_.clear();
  remote_.report_state({.phase = Connection::Phase::online});
}

void Patience::note_failure(const Error& cause) {
  throw_if_stopped(remote_.stop_);
  cause_ = cause.message;
  remote_.report_state({.phase = Connection::Phase::waiting, .reason = cause, .retry_in = delay_});
  check();
}

void Patience::wait_after(const Error& cause, std::chrono::milliseconds at_least) {
  constexpr std::chrono::milliseconds shortest_delay{100};
  constexpr std::chrono::milliseconds longest_delay{2000};
  delay_ = std::clamp(delay_ * 2, shortest_delay, longest_delay);
  note_failure(cause);
  const std::chrono::milliseconds delay = std::min(std::max(delay_, at_least), remote_.timeout_);
  std::array<pollfd, 1> waits{{{remote_.stop_.fd(), POLLIN, 0}}};
  poll_any(waits, static_cast<int>(delay.count()));
  throw_if_stopped(remote_.stop_);
}

}  // namespace bida::cli::archive
