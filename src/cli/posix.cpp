#include "cli/posix.hpp"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

namespace bida::cli {

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

files::Descriptor capture_signals(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : signals) sigaddset(&set, number);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  return {::signalfd(-1, &set, SFD_CLOEXEC), "cannot listen for signals"};
}

void poll_any(std::span<pollfd> waits, int timeout_ms) {
  while (::poll(waits.data(), waits.size(), timeout_ms) < 0) {
    if (errno != EINTR) files::throw_errno("cannot wait for input or output");
  }
}

void reserve_standard_descriptors() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace bida::cli
