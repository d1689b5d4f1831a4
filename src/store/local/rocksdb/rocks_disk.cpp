#include "store/local/rocksdb/rocks_disk.hpp"

#include <pthread.h>
#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/perf_level.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "store/local/cached_rows.hpp"
#include "store/local/rocksdb/brake.hpp"
#include "store/local/rocksdb/coldness.hpp"
#include "store/local/rocksdb/compactions.hpp"
#include "store/local/rocksdb/files.hpp"
#include "store/local/rocksdb/journal_files.hpp"
#include "store/local/rocksdb/manifest_guard.hpp"
#include "store/local/rocksdb/owner_prefix.hpp"
#include "store/local/rocksdb/purge.hpp"
#include "store/local/rocksdb/table_check.hpp"
#include "store/local/rocksdb/table_files.hpp"
#include "store/local/rocksdb/table_guard.hpp"
#include "store/local/rocksdb/tuning.hpp"
#include "store/store.hpp"
#include "store/thread_priority.hpp"

namespace bida::store {
namespace {

using Clock = std::chrono::steady_clock;

/// Blocks get this fraction of the cache's memory, and rows the rest.
constexpr std::uint64_t cache_per_blocks = 4;
/// Compactions leave this much of the disk free, besides what the next checkpoint needs.
constexpr std::uint64_t room_for_commits = 16 * protocol::mib;
constexpr int checkpoint_niceness = 5;
constexpr int loader_niceness = 10;
/// Debian's RocksDB is built without io_uring, so a thread has one read under way at a time, even in a MultiGet.
constexpr std::size_t most_prefetch_threads = 16;
/// Starting a thread costs less than this many reads.
constexpr std::size_t keys_per_prefetch_thread = 4;

/// Counting is on by default, for each thread, and nothing reads the counts.
void stop_counting() {
  rocksdb::SetPerfLevel(rocksdb::PerfLevel::kDisable);
}

/// What get() and peek() give a view of.
std::string& thread_buffer() {
  thread_local std::string buffer;
  return buffer;
}

std::int64_t nanoseconds_since(Clock::time_point began) {
  return std::chrono::nanoseconds(Clock::now() - began).count();
}

template <class Future>
bool is_done(const Future& work) {
  return !work.valid() || work.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

/// Passes a checkpoint on to `tables`, and keeps the cache in step with it.
///
/// So the cache is ahead of the tables until the checkpoint is done, or for good if it fails. No reader can tell: the
/// checkpoint's memtable hides these keys until then, and after a failure until open(), which empties the cache.
class CachingWriter final : public TableWriter {
 public:
  CachingWriter(TableWriter& tables, CachedRows& rows) : tables_(tables), rows_(rows) {}

  void begin_table(Space space) override {
    space_ = space;
    tables_.begin_table(space);
  }

  void write(std::string_view key, std::optional<std::string_view> value) override {
    if (space_ == Space::index) rows_.note_written(key, value);
    tables_.write(key, value);
  }

 private:
  TableWriter& tables_;
  CachedRows& rows_;
  Space space_ = Space::index;
};

class RocksDisk final : public CopyableDisk {
 public:
  explicit RocksDisk(RocksOptions options)
      : options_(std::move(options)),
        blocks_(rocksdb::NewLRUCache(options_.cache_bytes / cache_per_blocks)),
        rows_(options_.resident_codes, options_.cache_bytes - options_.cache_bytes / cache_per_blocks) {
    if (!options_.files) options_.files = rocksdb::FileSystem::Default();
  }
  RocksDisk(const RocksDisk&) = delete;
  RocksDisk& operator=(const RocksDisk&) = delete;
  ~RocksDisk() override { close(); }

  void open() override {
    close();
    rows_.clear();
    blocks_->EraseUnRefEntries();
    has_appended_ = false;
    env_ = rocksdb::NewCompositeEnv(guard_tables(guard_manifests(options_.files), [this] { return has_spare_room(); }));
    check_nothing_is_missing(*options_.files, options_.path);
    compactions_ = std::make_shared<Compactions>(options_, locator_.emplace(), unmerged_tables_);
    rocksdb::DBOptions database = database_options(options_, *env_, !was_open_);
    database.listeners.push_back(compactions_);
    rocksdb::DB* opened = nullptr;
    check(rocksdb::DB::Open(database, options_.path, column_families(options_, blocks_, boundaries_), &families_,
                            &opened));
    const std::lock_guard lock(copier_mutex_);
    db_.reset(opened);
    compactions_->start(*db_, families_);
    check_table_sizes();
    was_open_ = true;
    if (!options_.resident_codes.empty())
      loader_ = std::jthread([this](const std::stop_token& stop) { load_rows(stop); });
  }

  std::optional<std::string_view> get(Space space, std::string_view key) override {
    std::string& buffer = thread_buffer();
    if (space == Space::bodies) return read(space, key, buffer);
    const Peeked cached = peek(key);
    return cached.is_known ? cached.value : read_row(key, buffer);
  }

  Peeked peek(std::string_view key) override {
    const Peeked cached = rows_.find(key, thread_buffer());
    if (cached.is_known) ++cache_hits_;
    return cached;
  }

  bool is_cold() override { return coldness_.is_cold(cache_hits_ + cache_misses_); }

  void prefetch(std::vector<std::string> keys) override {
    std::ranges::sort(keys);
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    std::atomic<std::size_t> next = 0;
    const auto read_rest = [&] {
      std::string buffer;
      for (std::size_t index = next++; index < keys.size(); index = next++) {
        try {
          if (!rows_.find(keys[index], buffer).is_known) read_row(keys[index], buffer);
        } catch (const Failure&) {
          // get() will meet it again, on behalf of the request that needs the key.
          continue;
        }
      }
    };
    const std::size_t threads = std::min(keys.size() / keys_per_prefetch_thread, most_prefetch_threads);
    std::vector<std::future<void>> helpers;
    // One for which there is no thread to be had is deferred, and then finds nothing left to read.
    while (helpers.size() + 1 < threads)
      helpers.push_back(std::async(std::launch::async | std::launch::deferred, read_rest));
    read_rest();
    for (std::future<void>& helper : helpers) helper.get();
  }

  void scan(Space space, std::string_view first, std::string_view end, const Visitor& visit) override {
    stop_counting();
    const rocksdb::Slice bound(end);
    rocksdb::ReadOptions options;
    options.iterate_upper_bound = &bound;
    options.total_order_seek = !has_one_owner(first, end);
    const std::unique_ptr<rocksdb::Iterator> at(db_->NewIterator(options, family(space)));
    at->Seek(first);
    while (at->Valid() && visit(at->key().ToStringView(), at->value().ToStringView())) at->Next();
    check_read(at->status());
  }

  void note_damage(const Damaged& damage) override { options_.on_damage(damage); }

  void open_journal(std::uint64_t first, const Replay& visit) override {
    unsaved_bytes_ = 0;
    appended_bytes_ = 0;
    journal_.emplace(*options_.files, options_.path, first, [&](std::string_view record) {
      unsaved_bytes_ += record.size();
      visit(record);
    });
  }

  void append(std::uint64_t number, std::string_view record) override {
    stop_counting();
    brake(record.size());
    has_appended_ = true;
    unsaved_bytes_ += record.size();
    appended_bytes_ += record.size();
    journal_->append(number, record);
  }

  void start_checkpoint(Checkpoint checkpoint, OldJournal old_journal) override {
    if (old_journal == OldJournal::wiped) journal_->wipe_other();
    journal_->turn();
    const std::uint64_t bytes = unsaved_bytes_;
    checkpoint_bytes_ = std::exchange(appended_bytes_, 0);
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
    if (!is_done(checkpoint_)) {
      const Clock::time_point began = Clock::now();
      checkpoint_.wait();
      // The checkpoint of a start holds up no commit.
      if (has_appended_) awaited_ns_ += nanoseconds_since(began);
    }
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

  [[nodiscard]] DiskFigures figures() const override {
    return {.cache_hits = cache_hits_,
            .cache_misses = cache_misses_,
            .row_cache_bytes = rows_.bytes(),
            .block_cache_bytes = blocks_->GetUsage(),
            .braked = std::chrono::nanoseconds(braked_ns_),
            .awaited = std::chrono::nanoseconds(awaited_ns_),
            .unmerged_tables = unmerged_tables_};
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

  std::optional<std::string_view> read(Space space, std::string_view key, std::string& buffer) {
    stop_counting();
    const rocksdb::Status status = db_->Get(read_options_, family(space), key, &buffer);
    if (status.IsNotFound()) return std::nullopt;
    check_read(status);
    return buffer;
  }

  std::optional<std::string_view> read_row(std::string_view key, std::string& buffer) {
    ++cache_misses_;
    const Clock::time_point began = Clock::now();
    const std::optional<std::string_view> value = read(Space::index, key, buffer);
    coldness_.note_read(Clock::now() - began);
    rows_.note_read(key, value);
    return value;
  }

  void load_rows(const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "bida-cache");
    lower_thread_priority(loader_niceness);
    rows_.load(*this, stop);
  }

  void brake(std::uint64_t record_bytes) {
    // The owner's thread may be using checkpoint_, and two threads need a shared future each.
    const std::shared_future<void> checkpoint = checkpoint_;
    const Pauses pauses =
        pauses_before(record_bytes, {.checkpoint_bytes = checkpoint_bytes_,
                                     .bytes_behind_checkpoint = is_done(checkpoint) ? 0 : appended_bytes_,
                                     .unmerged_tables = compactions_->are_running() ? unmerged_tables_.load() : 0});
    if ((pauses.for_checkpoint + pauses.for_compactions).count() == 0) return;
    const Clock::time_point began = Clock::now();
    std::this_thread::sleep_for(pauses.for_compactions);
    if (checkpoint.valid()) checkpoint.wait_for(pauses.for_checkpoint);
    braked_ns_ += nanoseconds_since(began);
  }

  void add_tables(const Checkpoint& checkpoint) {
    try {
      TableFiles tables(*db_, families_);
      CachingWriter writer(tables, rows_);
      checkpoint(writer);
      compactions_->await_few_tables();
      check_read(tables.add_to_database());
    } catch (const Damaged& damage) {
      note_damage(damage);
      FlushedTables tables(*db_, families_);
      CachingWriter writer(tables, rows_);
      checkpoint(writer);
      tables.add_to_database();
    }
    compactions_->note_new_tables();
  }

  void close() {
    if (!db_) return;
    const std::lock_guard lock(copier_mutex_);
    files_held_ = false;
    loader_ = {};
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
  std::shared_ptr<rocksdb::Cache> blocks_;
  CachedRows rows_;
  Coldness coldness_;
  std::jthread loader_;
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
  std::uint64_t checkpoint_bytes_ = 0;            ///< of the records that were appended for the latest checkpoint
  std::uint64_t appended_bytes_ = 0;              ///< since that one began
  std::atomic<bool> has_appended_ = false;        ///< since open()
  std::future<bool> purge_;
  std::mutex copier_mutex_;  ///< keeps db_ and checkpoint_ from changing under hold_files() and release_files()
  bool files_held_ = false;

  std::atomic<std::uint64_t> cache_hits_ = 0;
  std::atomic<std::uint64_t> cache_misses_ = 0;
  std::atomic<std::int64_t> braked_ns_ = 0;
  std::atomic<std::int64_t> awaited_ns_ = 0;
  std::atomic<int> unmerged_tables_ = 0;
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
