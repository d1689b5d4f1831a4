#include "parties/memory_disk.hpp"

#include "store/store.hpp"

namespace bida::sim {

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

void MemoryDisk::put(store::Space space, std::string_view key, std::string_view value) {
  staged_.push_back({space, std::string(key), std::string(value)});
}

void MemoryDisk::erase(store::Space space, std::string_view key) {
  staged_.push_back({space, std::string(key), std::nullopt});
}

void MemoryDisk::commit() {
  if (world_.now() < full_until_) throw store::Failure("the disk is full");
  if (world_.strikes(Fault::commit_failed)) throw store::Failure("a write failed");
  if (world_.strikes(Fault::node_crash_before_sync)) throw Crash();
  bool ends_journal = false;
  for (auto& [space, key, value] : staged_) {
    ends_journal |= space == store::Space::journal && !value;
    if (value) {
      keys_of(space).insert_or_assign(std::move(key), std::move(*value));
    } else {
      keys_of(space).erase(key);
    }
  }
  staged_.clear();
  ++commits_;
  if (ends_journal) world_.reach(Path::checkpoint_written);
  if (world_.strikes(Fault::commit_kept_but_failed)) throw store::Failure("a sync failed");
  if (world_.strikes(Fault::node_crash_after_sync)) throw Crash();
}

}  // namespace bida::sim
