#include "client/sqlite/state_file.hpp"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "client/sqlite/schema.hpp"

namespace bida::client {
namespace {

// In exclusive mode the first access takes a lock that lasts until the connection closes or the process dies.
constexpr const char* connection_settings = R"(
  PRAGMA locking_mode = EXCLUSIVE;
  PRAGMA synchronous = FULL;
  PRAGMA secure_delete = ON;
  PRAGMA temp_store = MEMORY;
  PRAGMA cache_size = -16384;
)";

/// Another connection holds the file.
class DatabaseBusy : public StoreError {
 public:
  using StoreError::StoreError;
};

std::int64_t select_number(sqlite::Database& database, const char* sql) {
  sqlite::Rows rows = database.select(sql);
  return rows.next() ? rows.integer(0) : 0;
}

// An existing file is left unopened here: closing any descriptor of it would drop this process's locks on it.
void create_for_owner_only(const std::filesystem::path& path) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor >= 0) {
    ::close(descriptor);
  } else if (errno != EEXIST) {
    throw StoreError(std::generic_category().message(errno));
  }
}

Result<sqlite::Database> open_and_check(const std::filesystem::path& path) {
  create_for_owner_only(path);
  sqlite::Database database(std::filesystem::absolute(path).string(), throw_store_error);
  database.script(connection_settings);

  const bool empty = select_number(database, "SELECT count(*) FROM sqlite_schema") == 0;
  if (!empty && select_number(database, "PRAGMA application_id") != application_id) {
    throw StoreError("it is another program's database");
  }
  const std::int64_t version = select_number(database, "PRAGMA user_version");
  if (version < 0) throw StoreError("its format version is damaged");
  if (version > format_version) {
    return Error{"newer_format", "the state file " + path.string() + " has format " + std::to_string(version) +
                                     ", from a newer Bida; upgrade this program or use another file"};
  }
  // The checkpoint finishes a purge that a crash cut short.
  database.script("PRAGMA journal_mode = WAL; PRAGMA wal_checkpoint(TRUNCATE);");
  if (empty || version < format_version) upgrade_schema(database, empty ? 0 : version);
  return database;
}

}  // namespace

void throw_store_error(int status, const char* message) {
  if (status == SQLITE_BUSY) throw DatabaseBusy(message);
  throw StoreError(message);
}

Result<sqlite::Database> open_state_file(const std::filesystem::path& path) {
  try {
    return open_and_check(path);
  } catch (const DatabaseBusy&) {
    return Error{"state_in_use",
                 "the state file " + path.string() + " is in use by another client; stop that one or use another file"};
  } catch (const StoreError& error) {
    return Error{"storage", "cannot open the state file " + path.string() + ": " + error.what()};
  }
}

Status delete_state_file(const std::filesystem::path& path) {
  for (const char* suffix : {"-wal", ""}) {
    std::error_code error;
    std::filesystem::remove(path.string() + suffix, error);
    if (error) return Error{"storage", "cannot delete " + path.string() + suffix + ": " + error.message()};
  }
  return Done{};
}

}  // namespace bida::client
