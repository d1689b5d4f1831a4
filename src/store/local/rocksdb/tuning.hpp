// The options that RocksDB is opened with.
#pragma once

#include <rocksdb/cache.h>
#include <rocksdb/db.h>

#include <memory>
#include <vector>

#include "store/local/rocksdb/purge.hpp"
#include "store/local/rocksdb/rocks_disk.hpp"

namespace bida::store {

rocksdb::DBOptions database_options(const RocksOptions& ours, rocksdb::Env& env, bool may_create);
/// In the order of Space.
std::vector<rocksdb::ColumnFamilyDescriptor> column_families(const RocksOptions& ours,
                                                             std::shared_ptr<rocksdb::Cache> blocks,
                                                             std::shared_ptr<TableBoundaries> boundaries);

}  // namespace bida::store
