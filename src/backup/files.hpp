#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

namespace bida::backup {

namespace fs = std::filesystem;

/// An open file or folder. Failures are thrown as one line that names it.
class File {
 public:
  enum class Lock { shared, exclusive };

  static File open(const fs::path& path);
  /// Refuses one that exists.
  static File create(const fs::path& path);
  /// One that lives in memory and has no name.
  static File scratch();
  File(File&& other) noexcept : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~File();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  /// At most `bytes`, and fewer only at the end.
  [[nodiscard]] std::string read(std::uint64_t offset, std::size_t bytes) const;
  void append(std::string_view bytes) const;
  void sync() const;
  /// Holds it until it is closed. False if another process's lock is in the way.
  [[nodiscard]] bool try_lock(Lock lock) const;
  [[nodiscard]] std::string sha256(const std::stop_token& stop) const;
  /// Makes a durable copy of its first `bytes`.
  void copy_to(const fs::path& target, std::uint64_t bytes, const std::stop_token& stop) const;

 private:
  File(fs::path path, int descriptor);
  void require(bool succeeded, std::string_view action) const;

  fs::path path_;
  int descriptor_;
};

/// Makes a new file durably, in one step: its name never leads to a part of it.
void write_file(const fs::path& path, std::string_view bytes);
/// Makes a folder and those above it durably. Gives the topmost that it made, or an empty path.
fs::path make_folders(const fs::path& path);
/// Undoes make_folders(), as far as they are empty.
void remove_folders(const fs::path& path, const fs::path& topmost);

/// Whether `path` is `folder` or lies under it. Neither need exist.
bool is_within(const fs::path& path, const fs::path& folder);

void fail_if_stopped(const std::stop_token& stop);

/// Runs `undo` at the end of its scope, unless the work has been kept. `undo` must not throw.
class Rollback {
 public:
  explicit Rollback(std::function<void()> undo) : undo_(std::move(undo)) {}
  Rollback(const Rollback&) = delete;
  Rollback& operator=(const Rollback&) = delete;
  ~Rollback() {
    if (undo_) undo_();
  }

  void keep() { undo_ = nullptr; }

 private:
  std::function<void()> undo_;
};

}  // namespace bida::backup
