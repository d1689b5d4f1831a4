#pragma once

#include "cli/command.hpp"
#include "server/log.hpp"

namespace bida::cli {

/// What the server's log shows, and how it looks on standard error.
class LogFlags {
 public:
  void describe(Flags& flags);
  /// From now on each entry is one line, whatever bytes it holds.
  void start_logging() const;
  [[nodiscard]] bool json() const { return json_; }

 private:
  bool json_ = false;
  server::LogLevel level_ = server::LogLevel::info;
};

}  // namespace bida::cli
