#include "parties/memory_disk.hpp"

#include "store/store.hpp"

namespace bida::sim {

void MemoryDisk::open() {
  checkpoint_ = nullptr;
  cached_keys_.clear();
  append_has_failed_ = false;
}

store::Peeked MemoryDisk::peek(std::string_view key) {
  if (!cached_keys_.contains(key)) return {};
  const auto found = keys_of(store::Space::index).find(key);
  if (found == keys_of(store::Space::index).end()) return {true};
  return {true, found->second};
}

void MemoryDisk::prefetch(std::vector<std::string> keys) {
  world_.reach(Path::rows_prefetched);
  if (world_.dice.chance(0.2)) cached_keys_.clear();
  for (std::string& key : keys) {
    if (world_.dice.chance(0.9)) cached_keys_.insert(std::move(key));
  }
}

void MemoryDisk::before_read() {
  if (world_.strikes(Fault::server_read_failed)) throw store::Failure("a read failed");
  if (world_.strikes(Fault::node_crash_in_read)) throw Crash();
}

std::optional<std::string_view> MemoryDisk::get(store::Space space, std::string_view key) {
  before_read();
  const auto found = keys_of(space).find(key);
  if (found == keys_of(space).end()) return std::nullopt;
  return found->second;
}

void MemoryDisk::scan(store::Space space, std::string_view first, std::string_view end, const store::Visitor& visit) {
  before_read();
  auto at = keys_of(space).lower_bound(first);
  while (at != keys_of(space).end() && at->first < end && visit(at->first, at->second)) ++at;
}

void MemoryDisk::before_sync() {
  if (world_.now() < full_until_) throw store::Failure("the disk is full");
  if (world_.strikes(Fault::commit_failed)) throw store::Failure("a write failed");
  if (world_.strikes(Fault::node_crash_before_sync)) throw Crash();
}

void MemoryDisk::after_sync() {
  if (world_.strikes(Fault::commit_kept_but_failed)) throw store::Failure("a sync failed");
  if (world_.strikes(Fault::node_crash_after_sync)) throw Crash();
}

void MemoryDisk::open_journal(std::uint64_t first, const Replay& visit) {
  for (; first != 0 && contents.journal.contains(first); ++first) visit(contents.journal[first]);
}

void MemoryDisk::append(std::uint64_t number, std::string_view record) {
  require(!append_has_failed_, "rule 5: a decision that followed a failed sync was kept");
  append_has_failed_ = true;
  before_sync();
  contents.journal[number] = record;
  if (on_append) on_append();
  after_sync();
  append_has_failed_ = false;
}

void MemoryDisk::start_checkpoint(Checkpoint checkpoint, store::OldJournal /*old_journal*/) {
  protocol::invariant(!checkpoint_, "a checkpoint is awaited before the next starts");
  checkpoint_ = std::move(checkpoint);
  last_covered_ = contents.journal.empty() ? 0 : contents.journal.rbegin()->first;
}

void MemoryDisk::write(std::string_view key, std::optional<std::string_view> value) {
  const bool ascends = staged_.empty() || staged_.back().space != table_space_ || staged_.back().key < key;
  protocol::invariant(ascends, "a checkpoint's keys ascend");
  staged_.push_back({table_space_, std::string(key), std::optional<std::string>(value)});
}

void MemoryDisk::await_checkpoint() {
  if (!checkpoint_) return;
  staged_.clear();
  std::exchange(checkpoint_, nullptr)(*this);
  before_sync();
  for (auto& [space, key, value] : staged_) {
    if (value) {
      keys_of(space).insert_or_assign(std::move(key), std::move(*value));
    } else {
      keys_of(space).erase(key);
    }
  }
  contents.journal.erase(contents.journal.begin(), contents.journal.upper_bound(last_covered_));
  if (!contents.journal.empty()) world_.reach(Path::checkpoint_written);
  after_sync();
}

}  // namespace bida::sim
