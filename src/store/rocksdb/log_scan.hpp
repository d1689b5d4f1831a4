#pragma once

#include <rocksdb/file_system.h>

#include <cstdint>

namespace bida::store {

/// How much of one of RocksDB's logs is sound. Its write-ahead logs and its manifest have the same format.
struct LogScan {
  /// Up to the end of the last whole record before any damage.
  std::uint64_t sound_bytes = 0;
  /// Whether a sound record starts somewhere behind the damage.
  bool record_follows = false;
};

rocksdb::IOStatus scan_log(rocksdb::FSSequentialFile& log, LogScan& scan);

}  // namespace bida::store
