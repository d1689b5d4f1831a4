#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace rocksdb {
class FileSystem;
}

namespace bida::test {

/// A folder's files by name.
using FolderImage = std::map<std::string, std::string>;

enum class Step : std::uint8_t { create, write, sync, sync_folder, rename, link, remove };
enum class Fault : std::uint8_t { none, no_space, io_error };
enum class Flaw : std::uint8_t { flipped_bit, unreadable_sector };
/// What becomes of all that was not synced.
enum class Unsynced : std::uint8_t {
  kept,  ///< only the process died
  lost,
  torn,  ///< each name and sector is old or new, a file has any length in between, and a new end may be noise
};

/// One folder in memory that promises no more than POSIX does: a file's bytes last only once the file is synced, and
/// its name only once the folder is.
class SimulatedFiles {
 public:
  static constexpr std::string_view path = "/simulated";

  /// Called before each step, from any thread but one at a time; it may call after_crash(). A write that fails has
  /// written half. What a sync fails to write stays readable, and no later sync writes it.
  using Watcher = std::function<Fault(Step step, const std::string& name)>;

  explicit SimulatedFiles(const FolderImage& image = {});

  void watch(Watcher watcher);
  /// Damages one byte of a file, or undoes that.
  void toggle(Flaw flaw, const std::string& name, std::size_t offset);
  /// Gives the disk a size at which it has this much room now. Until then it has no end.
  void leave_free(std::uint64_t bytes);
  FolderImage after_crash(Unsynced unsynced, std::mt19937_64& random);
  FolderImage image();
  /// This object must outlive it.
  std::shared_ptr<rocksdb::FileSystem> file_system();

 private:
  friend class SimulatedFileSystem;
  friend class SimulatedHandle;

  struct File {
    std::string bytes;
    std::string synced;
    std::vector<std::pair<std::size_t, std::size_t>> unsynced;  ///< each write's offset and size
    std::optional<std::size_t> unreadable_at;
  };
  using Names = std::map<std::string, std::shared_ptr<File>>;

  /// The caller holds the lock.
  [[nodiscard]] std::uint64_t used_bytes() const;
  [[nodiscard]] std::uint64_t free_bytes() const { return size_bytes_ - std::min(size_bytes_, used_bytes()); }

  std::recursive_mutex mutex_;
  std::uint64_t size_bytes_ = UINT64_MAX;
  Watcher watcher_;
  Names names_;
  Names synced_names_;
};

}  // namespace bida::test
