#include "store/local/rocksdb/damage_locator.hpp"

#include <rocksdb/sst_file_reader.h>

#include <filesystem>

#include "store/local/rocksdb/files.hpp"

namespace bida::store {
namespace {

/// Empty if opening none of them gives that message.
std::string find_table_that_fails_with(rocksdb::DB& db, const std::string& message) {
  for (const rocksdb::LiveFileMetaData& table : live_tables(db)) {
    std::string path = db.GetName() + table.name;
    // This is how RocksDB names a sound table that is not the one in the manifest.
    if (message.find("table file " + std::to_string(table.file_number) + ".") != std::string::npos) return path;
    if (rocksdb::SstFileReader(db.GetOptions()).Open(path).ToString() == message) return path;
  }
  return "";
}

}  // namespace

// RocksDB names the table whose block fails its checksum, but not always one that it cannot open.
Damaged DamageLocator::locate(rocksdb::DB& db, const rocksdb::Status& corruption) {
  const std::string message = corruption.ToString();
  if (const std::size_t suffix = message.rfind(table_suffix); suffix != std::string::npos) {
    const std::size_t start = message.find_last_not_of("0123456789", suffix - 1) + 1;
    return {message.substr(start, suffix + table_suffix.size() - start), message};
  }
  const std::lock_guard lock(mutex_);
  if (!paths_.contains(message)) paths_[message] = find_table_that_fails_with(db, message);
  const std::string& path = paths_[message];
  return {std::filesystem::path(path).filename(), path.empty() ? message : message + " in " + path};
}

}  // namespace bida::store
