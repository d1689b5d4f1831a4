#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "files/descriptor.hpp"

namespace bida::client {

/// An open file or folder. A failure throws Exception, with the code that it was opened with and a message that names
/// it.
class OpenFile {
 public:
  /// `flags` and `mode` are those of open(2).
  OpenFile(const char* error_code, std::filesystem::path path, int flags, mode_t mode = 0);

  const std::filesystem::path& path() const { return path_; }
  struct stat status() const;
  /// At most `bytes`, and none only at the end.
  std::string read(std::uint64_t offset, std::size_t bytes) const;
  void write(std::uint64_t offset, std::string_view bytes) const;
  void truncate() const;
  void sync() const;
  /// Holds the lock until the file is closed. False if another has it.
  bool try_lock() const;

 private:
  int require(int result, std::string_view action) const;

  const char* error_code_;
  std::filesystem::path path_;
  files::Descriptor descriptor_;
};

/// Makes the names in that folder durable.
void sync_folder(const char* error_code, const std::filesystem::path& folder);

}  // namespace bida::client
