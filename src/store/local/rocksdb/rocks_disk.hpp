#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "protocol/limits.hpp"
#include "store/local/disk.hpp"
#include "store/local/rocksdb/live_files.hpp"

namespace bida::store {

struct RocksOptions {
  std::string path;
  int max_open_files = 256;
  /// For rows of the index and blocks of the tables together.
  std::uint64_t cache_bytes = 128 * protocol::mib;
  /// The codes of the tables to hold in memory as far as they fit: see CachedRows.
  std::string resident_codes;
  /// The file system to use, if not the real one.
  std::shared_ptr<rocksdb::FileSystem> files;
  /// Without compactions, no table is read unless a call asks for its keys.
  bool compacts = true;
  /// Whether the first open() refuses a table that is missing or has the wrong size, as in a copy of the folder that is
  /// not complete. Otherwise, and in any later open(), such a table is damage like any other.
  bool needs_whole_tables = true;
  /// How long after a compaction has failed, other than for damage, it is tried again.
  std::chrono::milliseconds compaction_retry_pause = std::chrono::seconds(30);

  // Any thread may call these two.
  /// Hears of damage that no caller does: what a checkpoint or a compaction meets, and what a scan passes over.
  std::function<void(const Damaged&)> on_damage = [](const Damaged&) {};
  /// Hears why a compaction or a purge has failed, and gets nothing after one that shows that they all work.
  std::function<void(const std::optional<std::string>&)> on_compaction = [](const std::optional<std::string>&) {};
};

/// The counts and times only rise.
struct DiskFigures {
  std::uint64_t cache_hits = 0;    ///< look-ups of a row of the index that memory has answered
  std::uint64_t cache_misses = 0;  ///< those that went to the tables
  std::uint64_t row_cache_bytes = 0;
  std::uint64_t block_cache_bytes = 0;
  std::chrono::duration<double> braked{};   ///< how long append() has paused for the work in the background
  std::chrono::duration<double> awaited{};  ///< how long await_checkpoint() has waited, other than in a start
  int unmerged_tables = 0;                  ///< in the space that has more
};

/// A Disk whose files can be checked, and copied while it is in use.
class CopyableDisk : public Disk {
 public:
  /// Reads every block of every table, and tells `visit` for each table what is wrong with it, if anything is. There
  /// are no tables if open() has not got as far as listing them.
  virtual void check_tables(const std::function<void(const std::optional<Damaged>&)>& visit) = 0;

  /// Any thread may ask, at any time.
  [[nodiscard]] virtual DiskFigures figures() const = 0;

  // One other thread may call these two, at any time.
  /// Waits for the checkpoint that is under way, gives list_live_files(), and deletes no file until release_files() or
  /// the next open().
  virtual std::vector<LiveFile> hold_files() = 0;
  virtual void release_files() = 0;
};

/// A Disk on RocksDB, with a column family for each Space. It is not open yet.
std::unique_ptr<CopyableDisk> make_rocks_disk(RocksOptions options);

}  // namespace bida::store
