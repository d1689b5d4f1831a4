#pragma once

#include <memory>
#include <string>
#include <vector>

#include "protocol/limits.hpp"
#include "store/journal/disk.hpp"
#include "store/rocksdb/live_files.hpp"

namespace bida::store {

struct RocksOptions {
  std::string path;
  int max_open_files = 256;
  /// The file system to use, if not the real one.
  std::shared_ptr<rocksdb::FileSystem> files;
};

/// A Disk whose files can be copied while it is in use. One other thread may call these two, at any time.
class CopyableDisk : public Disk {
 public:
  /// Waits for the checkpoint that is under way, gives list_live_files(), and deletes no file until release_files() or
  /// the next open().
  virtual std::vector<LiveFile> hold_files() = 0;
  virtual void release_files() = 0;
};

/// A Disk on RocksDB, with a column family for each Space. It is not open yet.
std::unique_ptr<CopyableDisk> make_rocks_disk(RocksOptions options);

}  // namespace bida::store
