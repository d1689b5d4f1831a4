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

/// The tables, manifest and logs as a power cut would have left them at one moment during the call. So they hold every
/// commit that returned before it, and only whole ones. Deletions must be disabled. It holds up no write.
std::vector<LiveFile> list_live_files(rocksdb::DB& db);

/// Makes a store of a folder that holds copies of those files, and nothing else.
void complete_copy(const std::string& folder);

}  // namespace bida::store
