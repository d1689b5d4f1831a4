// RocksDB's manifest lists its tables. RocksDB cannot tell the torn end of one, which a power cut leaves and which must
// be dropped, from damage: it silently opens without all that follows a bad length, a zeroed header or a cut.
//
// So each manifest gets a mark beside it, `NAME.synced`, that says how many of its bytes have been synced. Those must
// all be sound.
#pragma once

#include <rocksdb/file_system.h>

#include <filesystem>
#include <memory>
#include <string>

namespace bida::store {

bool is_manifest(const std::filesystem::path& path);

/// `files`, except that it keeps the marks, shows a manifest without its torn end, and refuses to open one that is
/// damaged. It serves one opening of a database. Once a write to a manifest has failed, it lets RocksDB neither begin
/// another nor delete a table or a manifest. So the next checkpoint fails, and the database is opened afresh.
std::shared_ptr<rocksdb::FileSystem> guard_manifests(const std::shared_ptr<rocksdb::FileSystem>& files);

/// Throws Failure if a file is gone from `folder` that RocksDB would not miss, or would not name.
void check_nothing_is_missing(rocksdb::FileSystem& files, const std::string& folder);

}  // namespace bida::store
