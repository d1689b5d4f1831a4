// What happens to RocksDB's table files when the disk is damaged or nearly full.
#pragma once

#include <rocksdb/file_system.h>

#include <functional>
#include <memory>

namespace bida::store {

/// `files`, with two differences for tables:
///
/// - A part that cannot be read is reported as corruption of that file, like one that fails its checksum. A disk can
///   take seconds to give up on a sector, so the same part is not tried again for a minute.
/// - RocksDB's own writes to one fail as on a full disk while `has_spare_room` says no. Any thread may call that.
std::shared_ptr<rocksdb::FileSystem> guard_tables(const std::shared_ptr<rocksdb::FileSystem>& files,
                                                  std::function<bool()> has_spare_room);

}  // namespace bida::store
