#include "store/local/rocksdb/live_files.hpp"

#include <rocksdb/db.h>

#include <filesystem>

#include "store/local/rocksdb/files.hpp"
#include "store/local/rocksdb/journal_files.hpp"
#include "store/local/rocksdb/manifest_guard.hpp"

namespace bida::store {

std::vector<LiveFile> list_live_files(rocksdb::DB& db) {
  std::vector<std::string> paths;  // Each starts with a slash.
  std::uint64_t manifest_bytes = 0;
  check(db.GetLiveFiles(paths, &manifest_bytes, false));
  std::vector<LiveFile> live;
  for (const std::string& path : paths) {
    LiveFile file{path.substr(1), manifest_bytes};
    if (file.name == "CURRENT" || file.name.starts_with("OPTIONS-")) continue;
    // Whoever opens the copy learns from the manifest that this table is missing.
    if (db.GetEnv()->FileExists(db.GetName() + path).IsNotFound()) continue;
    if (!is_manifest(file.name)) check(db.GetEnv()->GetFileSize(db.GetName() + path, &file.bytes));
    live.push_back(std::move(file));
  }
  return live;
}

void complete_copy(const std::string& folder) {
  rocksdb::FileSystem& files = *rocksdb::FileSystem::Default();
  for (const std::filesystem::path& path :
       std::vector<std::filesystem::path>(std::filesystem::directory_iterator(folder), {})) {
    if (!is_manifest(path)) continue;
    check(WriteStringToFile(&files, mark_of(file_size(path)), path.string().append(mark_suffix), true));
    check(WriteStringToFile(&files, path.filename().string() + "\n", folder + "/CURRENT", true));
  }
  const JournalFiles empty(files, folder, 0, {});
}

}  // namespace bida::store
