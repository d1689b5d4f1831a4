#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "files/descriptor.hpp"

namespace bida::files {

namespace fs = std::filesystem;

/// An open file or folder. Failures are thrown as one line that names it.
class File {
 public:
  enum class Lock { shared, exclusive };

  static File open(const fs::path& path);
  /// Refuses one that exists.
  static File create(const fs::path& path);
  static File open_or_create(const fs::path& path);
  /// One that lives in memory and has no name.
  static File scratch();
  /// One that has no name, on the disk of the temporary folder.
  static File temporary();

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  /// At most `bytes`, and fewer only at the end.
  [[nodiscard]] std::string read(std::uint64_t offset, std::size_t bytes) const;
  void append(std::string_view bytes) const;
  void write(std::uint64_t offset, std::string_view bytes) const;
  [[nodiscard]] std::uint64_t size() const;
  void sync() const;
  /// Holds it until it is closed. False if another process's lock is in the way.
  [[nodiscard]] bool try_lock(Lock lock) const;

 private:
  File(fs::path path, Descriptor descriptor) : path_(std::move(path)), descriptor_(std::move(descriptor)) {}
  static File open_with(const fs::path& path, int flags);
  void require(bool succeeded, std::string_view action) const;

  fs::path path_;
  Descriptor descriptor_;
};

std::string read_file(const fs::path& path);
/// Makes a new file durably, in one step: its name never leads to a part of it.
void write_file(const fs::path& path, std::string_view bytes);
/// As far as this process may. Gives the new limit.
std::uint64_t raise_open_file_limit();

}  // namespace bida::files
