#pragma once

#include <memory>
#include <string>

#include "store/journal/disk.hpp"

namespace rocksdb {
class Env;
}

namespace bida::store {

struct RocksOptions {
  std::string path;
  int max_open_files = 256;
  /// The file system and threads to use, if not the real ones. It must outlive the disk.
  rocksdb::Env* env = nullptr;
};

/// A Disk on RocksDB, with a column family for each Space. It is not open yet.
std::unique_ptr<Disk> make_rocks_disk(RocksOptions options);

}  // namespace bida::store
