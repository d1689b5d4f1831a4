#include "store/local/rocksdb/rocks_disk.hpp"

#include <pthread.h>
#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/perf_level.h>
#include <rocksdb/table.h>

#include <atomic>
#include <future>
#include <mutex>
#include <utility>

#include "store/local/rocksdb/compactions.hpp"
#include "store/local/rocksdb/files.hpp"
#include "store/local/rocksdb/journal_files.hpp"
#include "store/local/rocksdb/manifest_guard.hpp"
#include "store/local/rocksdb/meta_block.hpp"
#include "store/local/rocksdb/purge.hpp"
#include "store/local/rocksdb/table_check.hpp"
#include "store/local/rocksdb/table_files.hpp"
#include "store/local/rocksdb/table_guard.hpp"
#include "store/store.hpp"

namespace bida::store {
namespace {

using protocol::kib;
using protocol::mib;

constexpr std::size_t block_cache_bytes = 64 * mib;
/// Compactions leave this much of the disk free, besides what the next checkpoint needs.
constexpr std::uint64_t room_for_commits = 16 * mib;
constexpr int checkpoint_niceness = 10;
constexpr int unreachable_table_count = 1'000'000;
constexpr double bloom_bits_per_key = 10;

/// RocksDB's own log file would share a full disk with the data, and Debian's build aborts on writing to it again after
/// a failure. Whatever stops the store comes back as a status.
class NoInfoLog final : public rocksdb::Logger {
 public:
  NoInfoLog() : Logger(rocksdb::InfoLogLevel::HEADER_LEVEL) {}
  using Logger::Logv;
  void Logv(const char*, va_list) override {}
};

rocksdb::DBOptions database_options(const RocksOptions& ours, rocksdb::Env& env, bool may_create) {
  rocksdb::DBOptions options;
  options.env = &env;
  options.create_if_missing = may_create;
  options.create_missing_column_families = may_create;
  // After a failure we close and open again, so RocksDB must not resume behind our back.
  options.max_bgerror_resume_count = 0;
  // One is set aside for flushes. With two compactions, a purge does not hold up the index's.
  options.max_background_jobs = 3;
  // A table that does not open is to fail only the reads that need it. Every block's checksum is still verified.
  options.paranoid_checks = false;
  // FlushedTables must add both spaces at once.
  options.atomic_flush = true;
  // A table takes room only as it is written, which guard_tables() watches.
  options.allow_fallocate = false;
  options.max_open_files = ours.max_open_files;
  // Catching up reads bodies in order, and gains from the kernel reading ahead.
  options.advise_random_on_open = false;
  options.bytes_per_sync = mib;
  options.info_log = std::make_shared<NoInfoLog>();
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

std::vector<rocksdb::ColumnFamilyDescriptor> column_families(bool compacts,
                                                             std::shared_ptr<TableBoundaries> boundaries) {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(block_cache_bytes);
  table.block_size = 16 * kib;
  // Debian builds RocksDB's CRC-32C without the processor's instruction for it.
  table.checksum = rocksdb::kXXH3;
  // Indexes and filters live in the cache, in small parts, so that memory stays flat as the data grows.
  table.cache_index_and_filter_blocks = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.pin_l0_filter_and_index_blocks_in_cache = true;

  rocksdb::ColumnFamilyOptions bodies;
  bodies.compression = rocksdb::kNoCompression;
  bodies.level0_file_num_compaction_trigger = tables_per_merge;
  bodies.disable_auto_compactions = !compacts;
  // RocksDB would wait even for compactions that cannot succeed. Compactions::await_few_tables() does the waiting.
  bodies.level0_slowdown_writes_trigger = unreachable_table_count;
  bodies.level0_stop_writes_trigger = unreachable_table_count;
  bodies.soft_pending_compaction_bytes_limit = bodies.hard_pending_compaction_bytes_limit = 0;
  bodies.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));

  rocksdb::ColumnFamilyOptions index = bodies;
  table.block_size = 4 * kib;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(bloom_bits_per_key));
  table.partition_filters = true;
  table.flush_block_policy_factory = std::make_shared<MetaBlock>();
  index.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  index.bottommost_compression = rocksdb::kLZ4Compression;
  index.level_compaction_dynamic_level_bytes = true;
  bodies.sst_partitioner_factory = std::move(boundaries);
  // In the order of Space.
  return {{rocksdb::kDefaultColumnFamilyName, index}, {"bodies", bodies}};
}

/// Counting is on by default, for each thread, and nothing reads the counts.
void stop_counting() {
  rocksdb::SetPerfLevel(rocksdb::PerfLevel::kDisable);
}

template <class Future>
bool is_done(const Future& work) {
  return !work.valid() || work.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

class RocksDisk final : public CopyableDisk {
 public:
  explicit RocksDisk(RocksOptions options) : options_(std::move(options)) {
    if (!options_.files) options_.files = rocksdb::FileSystem::Default();
  }
  RocksDisk(const RocksDisk&) = delete;
  RocksDisk& operator=(const RocksDisk&) = delete;
  ~RocksDisk() override { close(); }

  void open() override {
    close();
    env_ = rocksdb::NewCompositeEnv(guard_tables(guard_manifests(options_.files), [this] { return has_spare_room(); }));
    check_nothing_is_missing(*options_.files, options_.path);
    compactions_ = std::make_shared<Compactions>(options_, locator_.emplace());
    rocksdb::DBOptions database = database_options(options_, *env_, !was_open_);
    database.listeners.push_back(compactions_);
    rocksdb::DB* opened = nullptr;
    check(rocksdb::DB::Open(database, options_.path, column_families(options_.compacts, boundaries_), &families_,
                            &opened));
    const std::lock_guard lock(copier_mutex_);
    db_.reset(opened);
    compactions_->start(*db_, families_);
    check_table_sizes();
    was_open_ = true;
  }

  std::optional<std::string_view> get(Space space, std::string_view key) override {
    thread_local std::string value;
    stop_counting();
    const rocksdb::Status status = db_->Get(read_options_, family(space), key, &value);
    if (status.IsNotFound()) return std::nullopt;
    check_read(status);
    return value;
  }

  void scan(Space space, std::string_view first, std::string_view end, const Visitor& visit) override {
    const rocksdb::Slice bound(end);
    rocksdb::ReadOptions options;
    options.iterate_upper_bound = &bound;
    const std::unique_ptr<rocksdb::Iterator> at(db_->NewIterator(options, family(space)));
    at->Seek(first);
    while (at->Valid() && visit(at->key().ToStringView(), at->value().ToStringView())) at->Next();
    check_read(at->status());
  }

  void note_damage(const Damaged& damage) override { options_.on_damage(damage); }

  void open_journal(std::uint64_t first, const Replay& visit) override {
    unsaved_bytes_ = 0;
    journal_.emplace(*options_.files, options_.path, first, [&](std::string_view record) {
      unsaved_bytes_ += record.size();
      visit(record);
    });
  }

  void append(std::uint64_t number, std::string_view record) override {
    stop_counting();
    unsaved_bytes_ += record.size();
    journal_->append(number, record);
  }

  void start_checkpoint(Checkpoint checkpoint, OldJournal old_journal) override {
    if (old_journal == OldJournal::wiped) journal_->wipe_other();
    journal_->turn();
    const std::uint64_t bytes = unsaved_bytes_;
    const std::lock_guard lock(copier_mutex_);
    checkpoint_ = std::async(std::launch::async, [this, checkpoint = std::move(checkpoint), old_journal, bytes] {
      pthread_setname_np(pthread_self(), "bida-checkpoint");
      lower_thread_priority(checkpoint_niceness);
      stop_counting();
      add_tables(checkpoint);
      unsaved_bytes_ -= bytes;
      if (old_journal == OldJournal::wiped) journal_->wipe_other();
    });
  }

  bool checkpoint_done() override { return is_done(checkpoint_); }

  void await_checkpoint() override {
    if (checkpoint_.valid()) checkpoint_.get();
  }

  bool has_room_to_purge() override {
    const bool has_room = has_spare_room();
    if (!has_room) compactions_->report(Space::bodies, no_spare_room().ToString());
    return has_room;
  }

  void start_purge(std::string first_key, std::string last_key) override {
    purge_ = std::async(std::launch::async, [this, first = std::move(first_key), last = std::move(last_key)] {
      return Purge{*db_, family(Space::bodies), *boundaries_, *compactions_}.run(first, last);
    });
  }

  PurgeState purge_state() override {
    if (!is_done(purge_)) return PurgeState::running;
    return purge_.get() ? PurgeState::complete : PurgeState::incomplete;
  }

  std::vector<LiveFile> hold_files() override {
    std::unique_lock lock(copier_mutex_);
    const std::shared_future<void> latest = checkpoint_;
    lock.unlock();
    if (latest.valid()) latest.get();
    lock.lock();
    if (!db_ || !latest.valid()) throw Failure("the store is closed after a failure");
    if (!files_held_) {
      files_held_ = true;
      check(db_->DisableFileDeletions());
    }
    return list_live_files(*db_);
  }

  void release_files() override {
    const std::lock_guard lock(copier_mutex_);
    if (!files_held_) return;
    files_held_ = false;
    check(db_->EnableFileDeletions(false));
  }

  void check_tables(const std::function<void(const std::optional<Damaged>&)>& visit) override {
    if (!db_) return;
    for (const rocksdb::LiveFileMetaData& table : live_tables(*db_)) {
      visit(check_whole_table(*db_, family(space_named(table.column_family_name)), table, *locator_));
    }
  }

 private:
  [[nodiscard]] rocksdb::ColumnFamilyHandle* family(Space space) const {
    return families_[static_cast<std::size_t>(space)];
  }

  [[nodiscard]] bool has_spare_room() const {
    std::uint64_t free_bytes = 0;
    const bool known = options_.files->GetFreeSpace(options_.path, {}, &free_bytes, nullptr).ok();
    return !known || free_bytes >= unsaved_bytes_ + room_for_commits;
  }

  // Compactions are running already, and a table that one of them had just removed would pass for a lost one.
  void check_table_sizes() {
    check(db_->DisableFileDeletions());
    for (const rocksdb::LiveFileMetaData& table : live_tables(*db_)) {
      const std::optional<Damaged> damage = check_table_size(*db_, table);
      if (!damage) continue;
      if (options_.needs_whole_tables && !was_open_) throw Damaged(*damage);
      note_damage(*damage);
    }
    check(db_->EnableFileDeletions(false));
  }

  void check_read(const rocksdb::Status& status) {
    if (status.IsCorruption()) throw locator_->locate(*db_, status);
    check(status);
  }

  void add_tables(const Checkpoint& checkpoint) {
    try {
      TableFiles tables(*db_, families_);
      checkpoint(tables);
      compactions_->await_few_tables();
      check_read(tables.add_to_database());
    } catch (const Damaged& damage) {
      note_damage(damage);
      FlushedTables tables(*db_, families_);
      checkpoint(tables);
      tables.add_to_database();
    }
    compactions_->note_new_tables();
  }

  void close() {
    if (!db_) return;
    const std::lock_guard lock(copier_mutex_);
    files_held_ = false;
    db_->DisableManualCompaction();
    if (checkpoint_.valid()) checkpoint_.wait();
    checkpoint_ = {};
    compactions_->stop();
    purge_ = {};
    journal_.reset();
    for (rocksdb::ColumnFamilyHandle* handle : families_) db_->DestroyColumnFamilyHandle(handle).PermitUncheckedError();
    families_.clear();
    db_.reset();
  }

  RocksOptions options_;
  std::unique_ptr<rocksdb::Env> env_;
  std::optional<DamageLocator> locator_;
  std::shared_ptr<Compactions> compactions_;
  std::shared_ptr<TableBoundaries> boundaries_ = std::make_shared<TableBoundaries>();
  std::unique_ptr<rocksdb::DB> db_;
  bool was_open_ = false;  ///< from then on, an empty folder is a loss and not a new store
  std::vector<rocksdb::ColumnFamilyHandle*> families_;
  rocksdb::ReadOptions read_options_;
  std::optional<JournalFiles> journal_;
  std::shared_future<void> checkpoint_;           ///< the latest
  std::atomic<std::uint64_t> unsaved_bytes_ = 0;  ///< of the journal's records that are in no table yet
  std::future<bool> purge_;
  std::mutex copier_mutex_;  ///< keeps db_ and checkpoint_ from changing under hold_files() and release_files()
  bool files_held_ = false;
};

}  // namespace

std::unique_ptr<CopyableDisk> make_rocks_disk(RocksOptions options) {
  return std::make_unique<RocksDisk>(std::move(options));
}

}  // namespace bida::store

#ifdef __SANITIZE_THREAD__
// The system's RocksDB is not instrumented, so ThreadSanitizer sees its memcmp and delete but not the atomics that
// order them.
extern "C" const char* __tsan_default_suppressions() {
  return "race:librocksdb.so\n";
}
#endif
