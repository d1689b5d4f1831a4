#pragma once

// What several parts of the store do with files, and with RocksDB's statuses.

#include <rocksdb/db.h>
#include <rocksdb/file_system.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bida::store {

/// How a refusal to start ends.
inline constexpr std::string_view damage_remedy =
    ", so confirmed writes would be lost; put the file back, or restore a backup";
inline constexpr std::string_view mark_suffix = ".synced";
inline constexpr std::string_view table_suffix = ".sst";

/// Throws Failure unless it is OK.
void check(const rocksdb::Status& status);
/// Why a compaction may not take the room that is left.
rocksdb::IOStatus no_spare_room();
rocksdb::IOStatus sync_folder(rocksdb::FileSystem& files, const std::string& folder);
std::vector<rocksdb::LiveFileMetaData> live_tables(rocksdb::DB& db);

/// A mark says how much of another file is synced. It is the count, then its complement as a check.
std::string mark_of(std::uint64_t count);
/// Nothing if the mark is absent or damaged, which by itself loses no data.
std::optional<std::uint64_t> read_mark(rocksdb::FileSystem& files, const std::string& path);

}  // namespace bida::store
