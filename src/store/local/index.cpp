#include "store/local/index.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <set>

#include "protocol/limits.hpp"
#include "store/local/memtable.hpp"

namespace bida::store {
namespace {

constexpr std::uint64_t largest_block_bytes = 8 * protocol::mib;

}  // namespace

/// Its mutex also keeps the index from exchanging its memtables while a snapshot takes them.
struct Index::Snapshot::Readers {
  std::mutex mutex;
  std::condition_variable one_has_ended;
  std::multiset<Mark> marks;
  Mark durable = 0;

  [[nodiscard]] Mark oldest() const { return marks.empty() ? durable : *marks.begin(); }
};

Index::Snapshot::Snapshot(Index& index) : readers_(index.readers_), view_(index.disk_) {
  const std::lock_guard lock(readers_->mutex);
  view_.newer_ = index.newer_;
  view_.older_ = index.older_;
  view_.mark_ = *readers_->marks.insert(readers_->durable);
  view_.oldest_read_ = readers_->oldest();
}

Index::Snapshot::~Snapshot() {
  const std::lock_guard lock(readers_->mutex);
  readers_->marks.erase(readers_->marks.find(view_.mark_));
  readers_->one_has_ended.notify_all();
}

Index::Index(Disk& disk, std::uint64_t memtable_bytes)
    : IndexView(disk), memtable_bytes_(memtable_bytes), readers_(std::make_shared<Snapshot::Readers>()) {
  newer_ = new_memtable();
  older_ = new_memtable();
}

std::shared_ptr<Memtable> Index::new_memtable() const {
  return std::make_shared<Memtable>(std::min(memtable_bytes_ / 4, largest_block_bytes));
}

std::string_view Index::add_commit(std::string_view record) {
  std::unique_lock lock(readers_->mutex);
  oldest_read_ = readers_->oldest();
  lock.unlock();
  return newer_->apply(record, ++mark_);
}

void Index::amend(std::string_view record) {
  newer_->apply(record, mark_);
}

void Index::note_durable(Mark mark) {
  const std::lock_guard lock(readers_->mutex);
  readers_->durable = mark;
}

bool Index::checkpoint_due() const {
  return newer_->weight() >= memtable_bytes_;
}

// The tables have no versions. So a checkpoint writes nothing while a snapshot is of an earlier commit than its last.
void Index::start_checkpoint(OldJournal old_journal) {
  disk_.await_checkpoint();
  std::unique_lock lock(readers_->mutex);
  protocol::invariant(readers_->durable == mark_, "a checkpoint holds only durable commits");
  if (readers_->marks.empty()) {
    older_->clear();
  } else {
    older_ = new_memtable();
  }
  newer_.swap(older_);
  lock.unlock();
  const auto checkpoint = [memtable = older_, readers = readers_, mark = mark_, &disk = disk_](TableWriter& out) {
    std::unique_lock waiting(readers->mutex);
    readers->one_has_ended.wait(waiting, [&] { return readers->oldest() >= mark; });
    waiting.unlock();
    memtable->write_to(out, disk);
  };
  disk_.start_checkpoint(checkpoint, old_journal);
}

void Index::forget() {
  newer_->clear();
  older_->clear();
  note_durable(mark_);
}

}  // namespace bida::store
