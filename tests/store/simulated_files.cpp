#include "store/simulated_files.hpp"

#include <algorithm>

namespace bida::test {
namespace {

constexpr std::size_t sector_bytes = 512;

std::string tear(const std::string& synced, const std::string& latest, std::mt19937_64& random) {
  const auto [shorter, longer] = std::minmax({synced.size(), latest.size()});
  std::string torn = synced;
  torn.resize(random() % 2 == 0 ? latest.size() : shorter + random() % (longer - shorter + 1));
  if (random() % 4 == 0) {
    std::generate(torn.begin() + static_cast<std::ptrdiff_t>(shorter), torn.end(), [&] { return random(); });
  }
  const bool in_order = random() % 2 == 0;
  const std::size_t end = std::min(torn.size(), latest.size());
  for (std::size_t at = 0; at < end; at += sector_bytes) {
    if (in_order || random() % 3 != 0) latest.copy(&torn[at], std::min(sector_bytes, end - at), at);
  }
  return torn;
}

}  // namespace

SimulatedFiles::SimulatedFiles(const FolderImage& image) {
  for (const auto& [name, bytes] : image) names_[name] = std::make_shared<File>(File{bytes, bytes});
  synced_names_ = names_;
}

void SimulatedFiles::watch(Watcher watcher) {
  const std::lock_guard lock(mutex_);
  watcher_ = std::move(watcher);
}

void SimulatedFiles::toggle(Flaw flaw, const std::string& name, std::size_t offset) {
  const std::lock_guard lock(mutex_);
  File& file = *names_.at(name);
  if (flaw == Flaw::flipped_bit) {
    file.bytes.at(offset) ^= 1;
  } else if (file.unreadable_at) {
    file.unreadable_at.reset();
  } else {
    file.unreadable_at = offset;
  }
}

void SimulatedFiles::leave_free(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  size_bytes_ = used_bytes() + bytes;
}

std::uint64_t SimulatedFiles::used_bytes() const {
  std::uint64_t used = 0;
  for (const auto& [name, file] : names_) used += file->bytes.size();
  return used;
}

FolderImage SimulatedFiles::image() {
  const std::lock_guard lock(mutex_);
  FolderImage files;
  for (const auto& [name, file] : names_) files[name] = file->bytes;
  return files;
}

FolderImage SimulatedFiles::after_crash(Unsynced unsynced, std::mt19937_64& random) {
  if (unsynced == Unsynced::kept) return image();
  const std::lock_guard lock(mutex_);
  Names names = synced_names_;
  if (unsynced == Unsynced::torn) {
    std::erase_if(names, [&](const auto& entry) { return !names_.contains(entry.first) && random() % 2 == 0; });
    for (const auto& [name, file] : names_) {
      if (random() % 2 == 0) names[name] = file;
    }
  }
  FolderImage files;
  for (const auto& [name, file] : names) {
    files[name] = unsynced == Unsynced::torn ? tear(file->synced, file->bytes, random) : file->synced;
  }
  return files;
}

}  // namespace bida::test
