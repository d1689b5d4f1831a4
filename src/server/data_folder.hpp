#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "files/file.hpp"

namespace bida::server {

/// A server's data folder, made if need be and held against other servers for this object's life. Failures are thrown
/// as one line that names the cause.
class DataFolder {
 public:
  explicit DataFolder(std::filesystem::path path);

  [[nodiscard]] std::filesystem::path store_path() const { return path_ / "store"; }
  /// The folder's own secret, made the first time.
  [[nodiscard]] std::string make_secret() const;
  /// The secret that a server has made in `path`. That server may be running.
  static std::string read_secret(const std::filesystem::path& path);

 private:
  std::filesystem::path path_;
  std::optional<files::File> lock_;
};

}  // namespace bida::server
