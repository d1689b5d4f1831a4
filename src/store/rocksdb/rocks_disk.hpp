#pragma once

#include <memory>
#include <string>

#include "protocol/limits.hpp"
#include "store/journal/disk.hpp"

namespace rocksdb {
class FileSystem;
}

namespace bida::store {

struct RocksOptions {
  std::string path;
  int max_open_files = 256;
  std::size_t memtable_bytes = 32 * protocol::mib;
  /// The file system to use, if not the real one.
  std::shared_ptr<rocksdb::FileSystem> files;
};

/// A Disk on RocksDB, with a column family for each Space. It is not open yet.
std::unique_ptr<Disk> make_rocks_disk(RocksOptions options);

}  // namespace bida::store
