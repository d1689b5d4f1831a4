#pragma once

#include <filesystem>
#include <string>

namespace bida::server {

/// A server's data folder, made if need be and held against other servers for this object's life. Failures are thrown
/// as one line that names the cause.
class DataFolder {
 public:
  explicit DataFolder(std::filesystem::path path);
  DataFolder(const DataFolder&) = delete;
  DataFolder& operator=(const DataFolder&) = delete;
  ~DataFolder();

  [[nodiscard]] std::filesystem::path store_path() const { return path_ / "store"; }
  /// The folder's own secret, made the first time.
  [[nodiscard]] std::string make_secret() const;
  /// The secret that a server has made in `path`. That server may be running.
  static std::string read_secret(const std::filesystem::path& path);

 private:
  std::filesystem::path path_;
  int lock_ = -1;
};

std::string read_file(const std::filesystem::path& path);
std::string random_bytes(std::size_t count);

}  // namespace bida::server
