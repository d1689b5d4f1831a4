#include "store/local/rocksdb/compactions.hpp"

#include <pthread.h>
#include <rocksdb/convenience.h>

#include <algorithm>

#include "protocol/error.hpp"
#include "store/local/rocksdb/brake.hpp"
#include "store/thread_priority.hpp"

namespace bida::store {
namespace {

/// This leaves a compaction about a quarter of a busy core. It cannot count on idle time: well below their top rate,
/// requests already fill the core, in smaller batches. And a thread that has been made nicer cannot be made less so.
constexpr int compaction_niceness = 3;
constexpr std::chrono::milliseconds lag_poll_period(20);
constexpr std::array all_spaces = {Space::index, Space::bodies};

bool was_cancelled(const rocksdb::Status& status) {
  return status.IsShutdownInProgress() || status.IsManualCompactionPaused();
}

/// Of `level`, which is newest first, the longest run from the start whose last table is no larger than the others
/// together. So sizes at least double from one table to the next, and a byte is rewritten a logarithmic number of
/// times.
std::vector<std::string> choose_merge(const rocksdb::LevelMetaData& level, const std::set<std::string>& damaged) {
  std::vector<std::string> names;
  std::size_t chosen = 0;
  std::uint64_t newer_bytes = 0;
  for (const rocksdb::SstFileMetaData& table : level.files) {
    if (table.being_compacted || damaged.contains(table.relative_filename)) break;
    names.push_back(table.name);
    if (table.size <= newer_bytes) chosen = names.size();
    newer_bytes += table.size;
  }
  names.resize(std::ssize(names) < tables_per_merge ? 0 : chosen);
  return names;
}

}  // namespace

void Compactions::start(rocksdb::DB& db, const std::vector<rocksdb::ColumnFamilyHandle*>& families) {
  protocol::invariant(db_ == nullptr, "a Compactions serves one opening of a database");
  protocol::invariant(families.size() == spaces_.size(), "each Space has a column family");
  db_ = &db;
  families_ = families;
  thread_ = std::thread([this] { run(); });
}

void Compactions::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  changed_.notify_all();
  rocksdb::CancelAllBackgroundWork(db_);
  thread_.join();
}

int Compactions::count_unmerged(Space space) const {
  std::string count;
  db_->GetProperty(family(space), rocksdb::DB::Properties::kNumFilesAtLevelPrefix + "0", &count);
  return std::stoi(count);
}

void Compactions::await_few_tables() {
  for (const Space space : all_spaces) {
    while (options_.compacts && count_unmerged(space) >= most_unmerged_tables) {
      std::unique_lock lock(mutex_);
      if (changed_.wait_for(lock, lag_poll_period, [&] { return stopped_ || of(space).idle; })) break;
    }
  }
}

void Compactions::note_new_tables() {
  const std::lock_guard lock(mutex_);
  wake_up_ = true;
  changed_.notify_all();
}

void Compactions::note_failure(rocksdb::DB& db, Space space, const rocksdb::Status& status) {
  if (was_cancelled(status)) return;
  const std::optional<Damaged> damage =
      status.IsCorruption() ? std::optional(locator_.locate(db, status)) : std::nullopt;
  if (damage) options_.on_damage(*damage);
  std::unique_lock lock(mutex_);
  if (damage) damaged_tables_.insert(damage->file());
  const Clock::time_point retry_at = damage ? Clock::time_point::max() : Clock::now() + options_.compaction_retry_pause;
  of(space).off_until = std::max(of(space).off_until, retry_at);
  wake_up_ = true;
  changed_.notify_all();
  lock.unlock();
  report(space, damage ? damage->what() : status.ToString());
}

void Compactions::report(Space space, const std::string& trouble) {
  const std::lock_guard lock(mutex_);
  of(space).failing = true;
  options_.on_compaction(trouble);
}

std::set<std::string> Compactions::damaged_tables() const {
  const std::lock_guard lock(mutex_);
  return damaged_tables_;
}

void Compactions::OnCompactionBegin(rocksdb::DB* /*db*/, const rocksdb::CompactionJobInfo& /*job*/) {
  lower_thread_priority(compaction_niceness);
}

void Compactions::OnCompactionCompleted(rocksdb::DB* db, const rocksdb::CompactionJobInfo& job) {
  const Space space = space_named(job.cf_name);
  if (!job.status.ok()) return note_failure(*db, space, job.status);
  const std::lock_guard lock(mutex_);
  wake_up_ = true;
  changed_.notify_all();
  if (Clock::now() >= of(space).off_until) of(space).failing = false;
  if (!of(Space::index).failing && !of(Space::bodies).failing) options_.on_compaction(std::nullopt);
}

// A compaction that fails has changed nothing. Any other failure, of a write to the manifest say, must fail the next
// checkpoint, so that the store is opened afresh.
void Compactions::OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* status) {
  if (reason == rocksdb::BackgroundErrorReason::kCompaction) {
    *status = rocksdb::Status::OK();
    return;
  }
  *status = rocksdb::Status(*status, rocksdb::Status::kFatalError);
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  changed_.notify_all();
}

void Compactions::OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*status*/,
                                       bool* recover) {
  *recover = false;
}

void Compactions::run() {
  pthread_setname_np(pthread_self(), "bida-merges");
  lower_thread_priority(compaction_niceness);
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    wake_up_ = false;
    lock.unlock();
    for (const Space space : all_spaces) maintain(space);
    unmerged_tables_ = std::max(count_unmerged(Space::index), count_unmerged(Space::bodies));
    are_running_ = options_.compacts && !of(Space::index).switched_off && !of(Space::bodies).switched_off;
    lock.lock();
    changed_.wait_for(lock, options_.compaction_retry_pause, [&] { return stopped_ || wake_up_; });
  }
}

void Compactions::maintain(Space space) {
  std::unique_lock lock(mutex_);
  const bool off = Clock::now() < of(space).off_until;
  lock.unlock();
  bool& switched_off = of(space).switched_off;
  if (off != switched_off) {
    if (db_->SetOptions(family(space), {{"disable_auto_compactions", off ? "true" : "false"}}).ok()) switched_off = off;
  }
  if (off) are_running_ = false;
  bool merges = off;
  while (merges) merges = merge_newest(space);
  set_idle(space, off || switched_off);
}

bool Compactions::merge_newest(Space space) {
  if (Clock::now() < of(space).next_merge) return false;
  rocksdb::ColumnFamilyMetaData tables;
  db_->GetColumnFamilyMetaData(family(space), &tables);
  const std::set<std::string> damaged = damaged_tables();
  const std::vector<std::string> chosen = choose_merge(tables.levels.at(0), damaged);
  if (chosen.empty()) return false;

  set_idle(space, false);
  rocksdb::CompactionOptions options;
  options.compression = rocksdb::kNoCompression;
  const rocksdb::Status status = db_->CompactFiles(options, family(space), chosen, 0);
  // It is aborted if another compaction has just taken one of the tables.
  if (status.ok() || status.IsAborted()) return status.ok();
  note_failure(*db_, space, status);
  if (damaged_tables() == damaged) of(space).next_merge = Clock::now() + options_.compaction_retry_pause;
  return false;
}

void Compactions::set_idle(Space space, bool idle) {
  const std::lock_guard lock(mutex_);
  of(space).idle = idle;
  changed_.notify_all();
}

}  // namespace bida::store
