// Looking for damage in a database's tables, without waiting for a read to meet it.
#pragma once

#include <rocksdb/db.h>

#include <optional>

#include "store/local/rocksdb/damage_locator.hpp"
#include "store/store.hpp"

namespace bida::store {

/// Whether the table is gone, or has another size than the manifest says. It reads nothing.
std::optional<Damaged> check_table_size(rocksdb::DB& db, const rocksdb::LiveFileMetaData& table);

/// The same, and whether it is another table under that name, and whether any block fails its checksum.
std::optional<Damaged> check_whole_table(rocksdb::DB& db, rocksdb::ColumnFamilyHandle* family,
                                         const rocksdb::LiveFileMetaData& table, DamageLocator& locator);

}  // namespace bida::store
