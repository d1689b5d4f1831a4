#pragma once

#include <poll.h>

#include <initializer_list>
#include <span>

namespace bida::cli {

/// Throws std::system_error for errno: "WHAT: No space left on device".
[[noreturn]] void throw_errno(const char* what);

/// Owns a file descriptor.
class Descriptor {
 public:
  /// Takes the result of the call that opens it, and throws if that failed.
  explicit Descriptor(int fd);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int get() const { return fd_; }

 private:
  int fd_;
};

/// Blocks `signals` in this thread and those that it starts from now on, and returns a descriptor that reads them.
Descriptor capture_signals(std::initializer_list<int> signals);

/// Waits until one of `waits` has `revents`, or for `timeout_ms`.
void poll_any(std::span<pollfd> waits, int timeout_ms = -1);

/// Fills closed standard descriptors with ones that fail on use, so that no file or socket is taken for them.
void reserve_standard_descriptors();

}  // namespace bida::cli
