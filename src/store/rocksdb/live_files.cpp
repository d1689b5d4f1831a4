#include "store/rocksdb/live_files.hpp"

#include <rocksdb/db.h>

#include <filesystem>
#include <map>
#include <optional>

#include "store/rocksdb/log_guard.hpp"
#include "store/store.hpp"

namespace bida::store {
namespace {

constexpr int listing_attempts = 1000;
constexpr std::string_view manifest_prefix = "MANIFEST-";

void require_ok(const rocksdb::Status& status) {
  if (!status.ok()) throw Failure(status.ToString());
}

/// All of the database that is not in its logs.
struct TableSet {
  std::vector<std::string> paths;  ///< each starts with a slash
  std::uint64_t manifest_bytes = 0;

  explicit TableSet(rocksdb::DB& db) { require_ok(db.GetLiveFiles(paths, &manifest_bytes, false)); }
  bool operator==(const TableSet&) const = default;
};

/// The synced part of each log from `first_number` on, or nothing if a mark was read in the middle of its change.
/// RocksDB's own list would read every log through, and take in records that are not yet synced.
std::optional<std::vector<LiveFile>> list_synced_logs(rocksdb::DB& db, std::uint64_t first_number) {
  rocksdb::FileSystem& files = *db.GetFileSystem();
  std::vector<std::string> names;
  require_ok(files.GetChildren(db.GetName(), {}, &names, nullptr));
  // Newest first: once a log has a synced commit, those before it are complete.
  std::map<std::uint64_t, std::string, std::greater<>> by_number;
  for (const std::string& name : names) {
    if (name.ends_with(".log")) by_number.emplace(std::strtoull(name.c_str(), nullptr, 10), name);
  }
  std::vector<LiveFile> logs;
  for (const auto& [number, name] : by_number) {
    const std::string path = db.GetName() + "/" + name;
    if (number < first_number) break;
    const std::optional<std::uint64_t> synced_bytes = is_unmarked(files, path) ? 0 : read_mark(files, path);
    if (!synced_bytes) return std::nullopt;
    logs.push_back({name, *synced_bytes});
  }
  return logs;
}

}  // namespace

// The manifest must be the same before and after the logs are measured. A table that is ingested in between is in no
// log, and a later commit may have erased from the journal what only that table holds.
std::vector<LiveFile> list_live_files(rocksdb::DB& db) {
  for (int attempt = 0; attempt < listing_attempts; ++attempt) {
    std::uint64_t first_log = 0;
    if (!db.GetIntProperty(rocksdb::DB::Properties::kMinLogNumberToKeep, &first_log)) {
      throw Failure("RocksDB does not say which logs it needs");
    }
    const TableSet tables(db);
    std::optional<std::vector<LiveFile>> live = list_synced_logs(db, first_log);
    if (!live || TableSet(db) != tables) continue;

    for (const std::string& path : tables.paths) {
      LiveFile file{path.substr(1), tables.manifest_bytes};
      if (file.name == "CURRENT" || file.name.starts_with("OPTIONS-")) continue;
      if (!file.name.starts_with(manifest_prefix)) {
        require_ok(db.GetFileSystem()->GetFileSize(db.GetName() + path, {}, &file.bytes, nullptr));
      }
      live->push_back(std::move(file));
    }
    return std::move(*live);
  }
  throw Failure("the store's files never stood still for long enough to be listed");
}

void complete_copy(const std::string& folder) {
  rocksdb::FileSystem& files = *rocksdb::FileSystem::Default();
  const std::vector<std::filesystem::path> paths(std::filesystem::directory_iterator(folder), {});
  for (const std::filesystem::path& path : paths) {
    const std::string name = path.filename();
    const bool manifest = name.starts_with(manifest_prefix);
    // With its mark, a damaged log is refused and not taken for one with a torn end.
    if (manifest || name.ends_with(".log")) write_mark(files, path, file_size(path));
    if (manifest) require_ok(WriteStringToFile(&files, name + "\n", folder + "/CURRENT", true));
  }
}

}  // namespace bida::store
