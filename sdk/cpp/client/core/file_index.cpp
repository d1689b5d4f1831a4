#include "client/core/file_index.hpp"

#include "client/core/request_files.hpp"

namespace bida::client {

FileIndex::FileIndex(const std::vector<OutboxEntry>& entries) {
  for (const OutboxEntry& entry : entries) {
    if (!has_copies(entry)) continue;
    put(entry);
    if (!awaits_uploads(entry)) on_transmitted(entry.order);  // The earlier run may have got that far.
  }
}

void FileIndex::put(OutboxEntry entry) {
  if (entry.state == State::sent) return erase(entry.order, true);
  const auto [place, is_new] = requests_.try_emplace(entry.order);
  Request& request = place->second;
  for (const OutboxFile& file : entry.files) {
    if (is_new && !file.copy.empty()) ++holders_[file.copy];
  }
  if (entry.state == State::pending && awaits_uploads(entry)) {
    uploading_[lane_of(entry)].insert(entry.order);
    request.may_be_stored = false;
  } else {
    stop_uploading(entry);
  }
  std::string().swap(entry.frame);
  request.entry = std::move(entry);
}

void FileIndex::erase(std::uint64_t order, bool is_stored) {
  const auto erased = requests_.extract(order);
  if (!erased) return;
  stop_uploading(erased.mapped().entry);
  for (const OutboxFile& file : erased.mapped().entry.files) {
    if (file.copy.empty() || --holders_.at(file.copy) > 0) continue;
    holders_.erase(file.copy);
    released_copies_.push_back(file.copy);
    if (!is_stored && !file.upload.empty()) abandoned_uploads_.push_back(file.upload);
  }
}

const OutboxEntry* FileIndex::pending(std::uint64_t order) const {
  const auto found = requests_.find(order);
  return found != requests_.end() && found->second.entry.state == State::pending ? &found->second.entry : nullptr;
}

bool FileIndex::is_uploading(std::uint64_t order) const {
  const OutboxEntry* entry = pending(order);
  return entry != nullptr && awaits_uploads(*entry);
}

void FileIndex::on_looked_up(std::uint64_t order) {
  if (const auto found = requests_.find(order); found != requests_.end()) found->second.was_looked_up = true;
}

void FileIndex::stop_uploading(const OutboxEntry& entry) {
  const auto lane = uploading_.find(lane_of(entry));
  if (lane == uploading_.end()) return;
  lane->second.erase(entry.order);
  if (lane->second.empty()) uploading_.erase(lane);
}

}  // namespace bida::client
