#pragma once

#include <rocksdb/file_system.h>

#include <cstdint>

namespace bida::store {

/// Finds how many bytes at the start of a RocksDB manifest are whole, sound records.
rocksdb::IOStatus scan_manifest(rocksdb::FSSequentialFile& manifest, std::uint64_t& sound_bytes);

}  // namespace bida::store
