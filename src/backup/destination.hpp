#pragma once

#include "backup/copying.hpp"
#include "backup/manifest.hpp"

namespace bida::backup {

/// The folder that a backup is being written to. Unless finish() has returned, its end removes all that was put there.
class Destination {
 public:
  /// Makes the folder if need be, and refuses one that has anything in it.
  explicit Destination(fs::path path);
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  ~Destination();

  [[nodiscard]] const fs::path& path() const { return path_; }
  /// Completes `manifest` with the time and the files, and writes it.
  Manifest finish(Manifest manifest, const std::stop_token& stop);

 private:
  fs::path path_;
  fs::path topmost_made_;
  File folder_;
  std::uint64_t began_at_;
  bool finished_ = false;
};

}  // namespace bida::backup
