#include "store/rocksdb/rocks_disk.hpp"

#include <pthread.h>
#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/listener.h>
#include <rocksdb/perf_level.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/table.h>
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <future>
#include <mutex>
#include <utility>

#include "store/rocksdb/files.hpp"
#include "store/rocksdb/journal_files.hpp"
#include "store/rocksdb/manifest_guard.hpp"
#include "store/rocksdb/table_files.hpp"
#include "store/store.hpp"

namespace bida::store {
namespace {

using protocol::kib;
using protocol::mib;

constexpr std::size_t block_cache_bytes = 64 * mib;
/// Each checkpoint adds a table that overlaps all others. Merging more of them at once rewrites less, and makes a read
/// look in more.
constexpr int tables_per_merge = 8;
constexpr int most_unmerged_tables = 24;
constexpr int checkpoint_niceness = 10;
constexpr int compaction_niceness = 7;
constexpr double bloom_bits_per_key = 10;

/// RocksDB's own log file would share a full disk with the data, and Debian's build aborts on writing to it again after
/// a failure. Whatever stops the store comes back as a status.
class NoInfoLog final : public rocksdb::Logger {
 public:
  NoInfoLog() : Logger(rocksdb::InfoLogLevel::HEADER_LEVEL) {}
  using Logger::Logv;
  void Logv(const char*, va_list) override {}
};

/// On a core that it shares with the chat, this thread lets that go first. It still gets a share that it can live on.
void give_way(int niceness) {
  const auto thread = static_cast<id_t>(gettid());
  setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, static_cast<id_t>(getpid())) + niceness);
}

class CompactionsGiveWay final : public rocksdb::EventListener {
 public:
  void OnCompactionBegin(rocksdb::DB*, const rocksdb::CompactionJobInfo&) override { give_way(compaction_niceness); }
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
  options.listeners.push_back(std::make_shared<CompactionsGiveWay>());
  options.max_open_files = ours.max_open_files;
  // Catching up reads bodies in order, and gains from the kernel reading ahead.
  options.advise_random_on_open = false;
  options.bytes_per_sync = mib;
  options.info_log = std::make_shared<NoInfoLog>();
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

std::vector<rocksdb::ColumnFamilyDescriptor> column_families() {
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
  bodies.level0_slowdown_writes_trigger = bodies.level0_stop_writes_trigger = most_unmerged_tables;
  bodies.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));

  rocksdb::ColumnFamilyOptions index = bodies;
  table.block_size = 4 * kib;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(bloom_bits_per_key));
  table.partition_filters = true;
  index.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  index.bottommost_compression = rocksdb::kLZ4Compression;
  index.level_compaction_dynamic_level_bytes = true;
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

/// RocksDB blames the manifest for a table that does not open, and calls a missing table by a name it never had.
std::string explain_damage(const rocksdb::Status& status, rocksdb::Env& env, const std::string& folder) {
  constexpr std::string_view legacy_suffix = ".ldb";
  constexpr std::string_view table_suffix = ".sst";
  std::string message = status.ToString();
  if (const std::size_t at = message.find(legacy_suffix); at != std::string::npos) {
    return message.replace(at, legacy_suffix.size(), table_suffix);
  }
  rocksdb::Options options;
  options.env = &env;
  std::vector<std::string> names;
  env.GetChildren(folder, &names).PermitUncheckedError();
  for (const std::string& name : names) {
    const std::filesystem::path table = std::filesystem::path(folder) / name;
    if (name.ends_with(table_suffix) && !rocksdb::SstFileReader(options).Open(table).ok()) {
      message.append("; cannot read ").append(table);
    }
  }
  return message;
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
    env_ = rocksdb::NewCompositeEnv(guard_manifests(options_.files));
    check_nothing_is_missing(*options_.files, options_.path);
    rocksdb::DB* opened = nullptr;
    const rocksdb::Status status = rocksdb::DB::Open(database_options(options_, *env_, !was_open_), options_.path,
                                                     column_families(), &families_, &opened);
    if (status.IsCorruption()) throw Failure(explain_damage(status, *env_, options_.path));
    check(status);
    const std::lock_guard lock(copier_mutex_);
    db_.reset(opened);
    was_open_ = true;
  }

  std::optional<std::string_view> get(Space space, std::string_view key) override {
    value_.Reset();
    const rocksdb::Status status = db_->Get(read_options_, family(space), key, &value_);
    if (status.IsNotFound()) return std::nullopt;
    check(status);
    return value_.ToStringView();
  }

  void scan(Space space, std::string_view first, std::string_view end, const Visitor& visit) override {
    const rocksdb::Slice bound(end);
    rocksdb::ReadOptions options;
    options.iterate_upper_bound = &bound;
    const std::unique_ptr<rocksdb::Iterator> at(db_->NewIterator(options, family(space)));
    at->Seek(first);
    while (at->Valid() && visit(at->key().ToStringView(), at->value().ToStringView())) at->Next();
    check(at->status());
  }

  void open_journal(std::uint64_t first, const Replay& visit) override {
    journal_.emplace(*options_.files, options_.path, first, visit);
  }

  void append(std::uint64_t number, std::string_view record) override {
    stop_counting();
    journal_->append(number, record);
  }

  void start_checkpoint(Checkpoint checkpoint, OldJournal old_journal) override {
    if (old_journal == OldJournal::wiped) journal_->wipe_other();
    journal_->turn();
    const std::lock_guard lock(copier_mutex_);
    checkpoint_ = std::async(std::launch::async, [this, checkpoint = std::move(checkpoint), old_journal] {
      pthread_setname_np(pthread_self(), "bida-checkpoint");
      give_way(checkpoint_niceness);
      stop_counting();
      TableFiles tables(*db_, families_);
      checkpoint(tables);
      tables.add_to_database();
      if (old_journal == OldJournal::wiped) journal_->wipe_other();
    });
  }

  bool checkpoint_done() override { return is_done(checkpoint_); }

  void await_checkpoint() override {
    if (checkpoint_.valid()) checkpoint_.get();
  }

  void start_purge(std::string first_key, std::string last_key) override {
    purge_ = std::async(std::launch::async, [this, first = std::move(first_key), last = std::move(last_key)] {
      return purge(first, last);
    });
  }

  bool purge_done() override {
    if (!is_done(purge_)) return false;
    check(purge_.get());
    return true;
  }

  std::vector<LiveFile> hold_files() override {
    std::unique_lock lock(copier_mutex_);
    const std::shared_future<void> latest = checkpoint_;
    lock.unlock();
    if (latest.valid()) latest.get();
    lock.lock();
    if (!db_ || !latest.valid()) throw Failure("the store is closed after a failure");
    if (!std::exchange(files_held_, true)) check(db_->DisableFileDeletions());
    return list_live_files(*db_);
  }

  void release_files() override {
    const std::lock_guard lock(copier_mutex_);
    if (std::exchange(files_held_, false)) check(db_->EnableFileDeletions(false));
  }

 private:
  [[nodiscard]] rocksdb::ColumnFamilyHandle* family(Space space) const {
    return families_[static_cast<std::size_t>(space)];
  }

  rocksdb::Status purge(const rocksdb::Slice& first, const rocksdb::Slice& last) {
    rocksdb::CompactRangeOptions options;
    options.exclusive_manual_compaction = false;
    options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
    return db_->CompactRange(options, family(Space::bodies), &first, &last);
  }

  void close() {
    value_.Reset();
    if (!db_) return;
    const std::lock_guard lock(copier_mutex_);
    files_held_ = false;
    db_->DisableManualCompaction();
    purge_ = {};
    if (checkpoint_.valid()) checkpoint_.wait();
    checkpoint_ = {};
    journal_.reset();
    for (rocksdb::ColumnFamilyHandle* handle : families_) db_->DestroyColumnFamilyHandle(handle).PermitUncheckedError();
    families_.clear();
    db_.reset();
  }

  RocksOptions options_;
  std::unique_ptr<rocksdb::Env> env_;
  std::unique_ptr<rocksdb::DB> db_;
  bool was_open_ = false;  ///< from then on, an empty folder is a loss and not a new store
  std::vector<rocksdb::ColumnFamilyHandle*> families_;
  rocksdb::ReadOptions read_options_;
  rocksdb::PinnableSlice value_;
  std::optional<JournalFiles> journal_;
  std::shared_future<void> checkpoint_;  ///< the latest
  std::future<rocksdb::Status> purge_;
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
