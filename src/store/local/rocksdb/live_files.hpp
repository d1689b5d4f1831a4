// Copying a database that is being written to.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rocksdb {
class DB;
class FileSystem;
}  // namespace rocksdb

namespace bida::store {

/// The start of a file in the store's folder. The file may grow, but these bytes never change.
struct LiveFile {
  std::string name;
  std::uint64_t bytes = 0;
};

/// The tables and the manifest, which are a whole store as of the last checkpoint. Deletions must be disabled.
std::vector<LiveFile> list_live_files(rocksdb::DB& db);

/// Makes a store of a folder that holds copies of those files, and nothing else.
void complete_copy(const std::string& folder);

}  // namespace bida::store
