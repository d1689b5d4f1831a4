#include "client/sqlite/database.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <limits>

#include "client/sqlite/scrubbing_vfs.hpp"

namespace bida::client {
namespace {

void check_sqlite(int status, sqlite3* connection) {
  if (status == SQLITE_OK) return;
  if (status == SQLITE_BUSY) throw DatabaseBusy(sqlite3_errmsg(connection));
  throw StoreError(sqlite3_errmsg(connection));
}

}  // namespace

Rows::Rows(sqlite3_stmt* statement) : statement_(statement, sqlite3_reset) {}

bool Rows::next() {
  const int status = sqlite3_step(statement_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) check_sqlite(status, sqlite3_db_handle(statement_.get()));
  return status == SQLITE_ROW;
}

std::int64_t Rows::integer(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

std::string Rows::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  if (bytes == nullptr) return {};
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

void Rows::bind(std::string_view text) {
  const char* bytes = text.empty() ? "" : text.data();  // A null pointer would bind NULL.
  check_sqlite(sqlite3_bind_text64(statement_.get(), ++bound_, bytes, text.size(), SQLITE_STATIC, SQLITE_UTF8),
               sqlite3_db_handle(statement_.get()));
}

void Rows::bind(std::int64_t number) {
  check_sqlite(sqlite3_bind_int64(statement_.get(), ++bound_, number), sqlite3_db_handle(statement_.get()));
}

void Rows::bind(std::uint64_t number) {
  bind(static_cast<std::int64_t>(std::min<std::uint64_t>(number, std::numeric_limits<std::int64_t>::max())));
}

Database::Database(const std::string& path) : connection_(nullptr, sqlite3_close) {
  sqlite3* connection = nullptr;
  const int status =
      sqlite3_open_v2(path.c_str(), &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, scrubbing_vfs());
  connection_.reset(connection);
  check_sqlite(status, connection);
}

void Database::script(const char* sql) {
  check_sqlite(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr), connection_.get());
}

std::size_t Database::changed_rows() const {
  return static_cast<std::size_t>(sqlite3_changes(connection_.get()));
}

void Database::rollback() noexcept {
  // After some failures SQLite has rolled back already, and this one fails harmlessly.
  sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

sqlite3_stmt* Database::prepared(const char* sql) {
  auto& slot = statements_.try_emplace(sql, nullptr, sqlite3_finalize).first->second;
  if (!slot) {
    sqlite3_stmt* statement = nullptr;
    check_sqlite(sqlite3_prepare_v3(connection_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr),
                 connection_.get());
    slot.reset(statement);
  }
  return slot.get();
}

}  // namespace bida::client
