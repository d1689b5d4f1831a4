#pragma once

#include <chrono>
#include <mutex>

#include "cli/archive/progress.hpp"
#include "cli/client_flags.hpp"
#include "cli/stop.hpp"

namespace bida::cli::archive {

/// The server that a job talks to, shared by all of the job's connections and threads.
class Remote {
 public:
  /// `timeout` is the longest that the server may be away or silent.
  Remote(const ClientFlags& flags, std::chrono::milliseconds timeout, const Stop& stop, Progress& progress);

  [[nodiscard]] const ClientFlags& flags() const { return flags_; }
  [[nodiscard]] const Stop& stop() const { return stop_; }

 private:
  friend class Patience;
  void report_state(const Connection& state);

  const ClientFlags& flags_;
  std::chrono::milliseconds timeout_;
  const Stop& stop_;
  std::mutex mutex_;
  std::function<void(const Connection&)> reporter_;
};

/// Throws the CommandError that ends a job after SIGINT or SIGTERM.
void throw_if_stopped(const Stop& stop);

/// One caller's wait for the server. Each call throws once the job is stopped, or the server has brought that caller no
/// further for the whole timeout.
class Patience {
 public:
  explicit Patience(Remote& remote) : remote_(remote) {}

  void check() const;
  /// The server has answered, so the timeout starts again.
  void note_progress();
  /// Reports an outage. It also throws if waiting cannot help.
  void note_failure(const Error& cause);
  /// The same, and then sleeps until the next try is due.
  void wait_after(const Error& cause, std::chrono::milliseconds at_least = {});

 private:
  using Clock = std::chrono::steady_clock;

  Remote& remote_;
  Clock::time_point progress_at_ = Clock::now();
  std::chrono::milliseconds delay_{0};
  std::string cause_;
};

}  // namespace bida::cli::archive
