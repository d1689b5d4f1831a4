#include "cli/posix.hpp"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

namespace bida::cli {

void throw_errno(const char* what) {
  throw std::system_error(errno, std::generic_category(), what);
}

Descriptor::Descriptor(int fd) : fd_(fd) {
  if (fd < 0) throw_errno("cannot open a descriptor");
}

Descriptor::~Descriptor() {
  ::close(fd_);
}

Descriptor capture_signals(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : signals) sigaddset(&set, number);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  return Descriptor(::signalfd(-1, &set, SFD_CLOEXEC));
}

void poll_any(std::span<pollfd> waits, int timeout_ms) {
  while (::poll(waits.data(), waits.size(), timeout_ms) < 0) {
    if (errno != EINTR) throw_errno("cannot wait for input or output");
  }
}

void reserve_standard_descriptors() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace bida::cli
