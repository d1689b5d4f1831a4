#include "client/sqlite/state_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

namespace bida::client {
namespace {

constexpr std::int64_t format_version = 1;
constexpr std::int64_t application_id = 0x42696461;  // "Bida"

// In exclusive mode the first access takes a lock that lasts until the connection closes or the process dies.
constexpr const char* connection_settings = R"(
  PRAGMA locking_mode = EXCLUSIVE;
  PRAGMA synchronous = FULL;
  PRAGMA secure_delete = ON;
  PRAGMA temp_store = MEMORY;
  PRAGMA cache_size = -16384;
)";

constexpr const char* tables = R"(
  CREATE TABLE meta (
    user TEXT NOT NULL, has_cursor INTEGER NOT NULL, pos INTEGER NOT NULL, at INTEGER NOT NULL,
    needs_reload INTEGER NOT NULL, queues_messages INTEGER NOT NULL);
  INSERT INTO meta VALUES ('', 0, 0, 0, 0, 0);

  CREATE TABLE outbox (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, type TEXT NOT NULL, chat TEXT NOT NULL, frame TEXT NOT NULL,
    queued_at INTEGER NOT NULL, state TEXT NOT NULL DEFAULT 'pending', seq INTEGER NOT NULL DEFAULT 0,
    at INTEGER NOT NULL DEFAULT 0, error_code TEXT NOT NULL DEFAULT '', error_message TEXT NOT NULL DEFAULT '');
  CREATE INDEX outbox_by_chat ON outbox (chat);
  CREATE INDEX outbox_failed ON outbox (number) WHERE state = 'failed';

  CREATE TABLE chats (
    chat TEXT PRIMARY KEY, last_pos INTEGER NOT NULL, last_seq INTEGER NOT NULL, read_seq INTEGER NOT NULL,
    unread INTEGER NOT NULL, muted INTEGER NOT NULL, stale INTEGER NOT NULL, name TEXT NOT NULL, data TEXT NOT NULL,
    owner TEXT NOT NULL);
  CREATE INDEX chats_by_pos ON chats (last_pos);
  CREATE INDEX chats_stale ON chats (chat) WHERE stale;

  CREATE TABLE messages (chat TEXT NOT NULL, seq INTEGER NOT NULL, json TEXT NOT NULL, PRIMARY KEY (chat, seq));

  CREATE TABLE members (
    chat TEXT NOT NULL, user TEXT NOT NULL, read_seq INTEGER NOT NULL, delivered_seq INTEGER NOT NULL,
    PRIMARY KEY (chat, user)) WITHOUT ROWID;

  CREATE TABLE blocks (user TEXT PRIMARY KEY) WITHOUT ROWID;

  CREATE TABLE handler_queue (number INTEGER PRIMARY KEY, chat TEXT NOT NULL, seq INTEGER NOT NULL, json TEXT NOT NULL);
  CREATE INDEX handler_queue_by_message ON handler_queue (chat, seq);
)";

std::int64_t select_number(Database& database, const char* sql) {
  Rows rows = database.select(sql);
  return rows.next() ? rows.integer(0) : 0;
}

void create_tables(Database& database) {
  const std::string sql = std::string("BEGIN;") + tables + "PRAGMA application_id = " + std::to_string(application_id) +
                          "; PRAGMA user_version = " + std::to_string(format_version) + "; COMMIT;";
  database.script(sql.c_str());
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

Result<Database> open_and_check(const std::filesystem::path& path) {
  create_for_owner_only(path);
  Database database(std::filesystem::absolute(path).string());
  database.script(connection_settings);

  const bool empty = select_number(database, "SELECT count(*) FROM sqlite_schema") == 0;
  if (!empty && select_number(database, "PRAGMA application_id") != application_id) {
    throw StoreError("it is another program's database");
  }
  if (const auto version = select_number(database, "PRAGMA user_version"); version > format_version) {
    return Error{"newer_format", "the state file " + path.string() + " has format " + std::to_string(version) +
                                     ", from a newer Bida; upgrade this program or use another file"};
  }
  // The checkpoint finishes a purge that a crash cut short.
  database.script("PRAGMA journal_mode = WAL; PRAGMA wal_checkpoint(TRUNCATE);");
  if (empty) create_tables(database);
  return database;
}

}  // namespace

Result<Database> open_state_file(const std::filesystem::path& path) {
  try {
    return open_and_check(path);
  } catch (const DatabaseBusy&) {
    return Error{"state_in_use",
                 "the state file " + path.string() + " is in use by another client; stop that one or use another file"};
  } catch (const StoreError& error) {
    return Error{"storage", "cannot open the state file " + path.string() + ": " + error.what()};
  }
}

Database open_state_in_memory() {
  Database database(":memory:");
  create_tables(database);
  return database;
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
