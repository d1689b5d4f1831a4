#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace bida::files {

/// Throws std::system_error for errno: "WHAT: No space left on device".
[[noreturn]] inline void throw_errno(std::string_view what) {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), std::string(what));
}

/// Owns an open file descriptor of any kind, and closes it.
class Descriptor {
 public:
  /// Takes the result of the call that opens it. If that failed, it throws "`what`: CAUSE".
  Descriptor(int number, std::string_view what) : number_(number) {
    if (number < 0) throw_errno(what);
  }
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

}  // namespace bida::files
