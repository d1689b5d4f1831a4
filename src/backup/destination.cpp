#include "backup/destination.hpp"

#include <sys/stat.h>

#include "server/clock.hpp"

namespace bida::backup {

Destination::Destination(fs::path path)
    : path_(std::move(path)),
      topmost_made_(make_folders(path_)),
      folder_(File::open(path_)),
      began_at_(server::read_clock().unix_ms) {
  // RocksDB and pg_dump make their files with the process's mask.
  ::umask(S_IRWXG | S_IRWXO);
  if (!folder_.try_lock(File::Lock::exclusive) || !fs::is_empty(path_)) {
    throw std::runtime_error(path_.string() + " is not empty; give each backup a new folder");
  }
}

Destination::~Destination() {
  if (finished_) return;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, ignored)) fs::remove_all(entry, ignored);
  remove_folders(path_, topmost_made_);
}

Manifest Destination::finish(Manifest manifest, const std::stop_token& stop) {
  manifest.began_at = began_at_;
  seal(path_, manifest, stop);
  finished_ = true;
  return manifest;
}

}  // namespace bida::backup
