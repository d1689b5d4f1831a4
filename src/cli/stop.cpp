#include "cli/stop.hpp"

#include <sys/eventfd.h>

#include <array>
#include <csignal>

namespace bida::cli {

Stop::Stop(int output_fd)
    : signals_(capture_signals({SIGINT, SIGTERM})),
      event_(::eventfd(0, EFD_CLOEXEC), "cannot open an eventfd"),
      watcher_([this, output_fd] { watch(output_fd); }) {}

Stop::~Stop() {
  request();
}

void Stop::request() {
  source_.request_stop();
  ::eventfd_write(event_.get(), 1);
}

void Stop::watch(int output_fd) {
  // Signals that are captured later must not end up here.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  // poll() reports an error or hang-up on the output without being asked, and skips a negative descriptor.
  std::array<pollfd, 3> waits{{{signals_.get(), POLLIN, 0}, {event_.get(), POLLIN, 0}, {output_fd, 0, 0}}};
  poll_any(waits);
  request();
}

}  // namespace bida::cli
