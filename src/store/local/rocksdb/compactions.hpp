// Keeps a compaction that fails from stopping the store.
//
// Left alone, RocksDB takes no more tables after such a failure. Told to go on, it would try the same compaction for
// ever, while every checkpoint adds a table that all reads must look in. So its compactions of that space are switched
// off: until the next start if a table is damaged, and otherwise for a while. Meanwhile a thread here merges the newest
// tables with each other, which leaves a damaged one as it is and needs little room.
#pragma once

#include <rocksdb/db.h>
#include <rocksdb/listener.h>

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "store/local/rocksdb/damage_locator.hpp"
#include "store/local/rocksdb/rocks_disk.hpp"

namespace bida::store {

/// Each checkpoint adds a table that overlaps all others. Merging more of them at once rewrites less, and makes a read
/// look in more.
inline constexpr int tables_per_merge = 8;

inline Space space_named(const std::string& column_family) {
  return column_family == rocksdb::kDefaultColumnFamilyName ? Space::index : Space::bodies;
}

/// Serves one opening of a database, as its listener. Any thread may call it.
class Compactions final : public rocksdb::EventListener {
 public:
  /// It keeps `unmerged_tables` at the number of tables in level 0, of the space that has more.
  Compactions(const RocksOptions& options, DamageLocator& locator, std::atomic<int>& unmerged_tables)
      : options_(options), locator_(locator), unmerged_tables_(unmerged_tables) {}

  /// `families` has one for each Space.
  void start(rocksdb::DB& db, const std::vector<rocksdb::ColumnFamilyHandle*>& families);
  /// Cancels all of the database's background work, before it is closed.
  void stop();

  /// Waits while compactions lag far behind the checkpoints, unless they cannot catch up.
  void await_few_tables();
  /// False while a failure keeps RocksDB's compactions of either space off.
  [[nodiscard]] bool are_running() const { return are_running_; }
  void note_new_tables();
  /// For work that RocksDB does not tell its listeners about.
  void note_failure(rocksdb::DB& db, Space space, const rocksdb::Status& status);
  /// Says that work on that space is held up, until a compaction of it succeeds. It switches nothing off.
  void report(Space space, const std::string& trouble);
  /// The names of the tables in which a compaction has met damage.
  [[nodiscard]] std::set<std::string> damaged_tables() const;

  void OnCompactionBegin(rocksdb::DB* db, const rocksdb::CompactionJobInfo& job) override;
  void OnCompactionCompleted(rocksdb::DB* db, const rocksdb::CompactionJobInfo& job) override;
  void OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* status) override;
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason reason, rocksdb::Status status, bool* recover) override;

 private:
  using Clock = std::chrono::steady_clock;

  struct SpaceState {
    Clock::time_point off_until;  ///< RocksDB's own compactions are to be off until then
    bool failing = false;         ///< one has failed, and none has worked since they were last switched on
    bool idle = false;            ///< RocksDB's compactions are off, and no merge is running
    // Only `thread_` uses these two.
    bool switched_off = false;
    Clock::time_point next_merge;
  };

  void run();
  void maintain(Space space);
  /// False if there was nothing to merge, or the merge has failed.
  bool merge_newest(Space space);
  void set_idle(Space space, bool idle);
  [[nodiscard]] int count_unmerged(Space space) const;
  SpaceState& of(Space space) { return spaces_.at(static_cast<std::size_t>(space)); }
  [[nodiscard]] rocksdb::ColumnFamilyHandle* family(Space space) const {
    return families_.at(static_cast<std::size_t>(space));
  }

  const RocksOptions& options_;
  DamageLocator& locator_;
  std::atomic<int>& unmerged_tables_;
  std::atomic<bool> are_running_ = false;
  rocksdb::DB* db_ = nullptr;
  std::vector<rocksdb::ColumnFamilyHandle*> families_;
  std::thread thread_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::array<SpaceState, 2> spaces_;
  std::set<std::string> damaged_tables_;
  bool wake_up_ = false;
  bool stopped_ = false;  ///< by stop(), or by a failure after which RocksDB does nothing more
};

}  // namespace bida::store
