#pragma once

#include <stop_token>
#include <thread>

#include "cli/posix.hpp"

namespace bida::cli {

/// The one reason for a client command to stop waiting: SIGINT, SIGTERM, or request(). Construct it before any other
/// thread starts, so that they all leave those signals to it.
class Stop {
 public:
  /// With `output_fd`, it also stops when the reader of that pipe goes away.
  explicit Stop(int output_fd = -1);
  Stop(const Stop&) = delete;
  Stop& operator=(const Stop&) = delete;
  ~Stop();

  void request();
  [[nodiscard]] bool requested() const { return source_.stop_requested(); }
  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }
  /// Readable from the stop onwards, for poll().
  [[nodiscard]] int fd() const { return event_.get(); }

 private:
  void watch(int output_fd);

  std::stop_source source_;
  files::Descriptor signals_;
  files::Descriptor event_;
  std::jthread watcher_;
};

}  // namespace bida::cli
