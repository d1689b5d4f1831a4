#include "sqlite/database.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <limits>

#include "sqlite/scrubbing_vfs.hpp"

namespace bida::sqlite {

Rows::Rows(sqlite3_stmt* statement, Fail fail) : statement_(statement, sqlite3_reset), fail_(fail) {}

void Rows::check(int status) const {
  if (status != SQLITE_OK) fail_(status, sqlite3_errmsg(sqlite3_db_handle(statement_.get())));
}

bool Rows::next() {
  const int status = sqlite3_step(statement_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) check(status);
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
  check(sqlite3_bind_text64(statement_.get(), ++bound_, bytes, text.size(), SQLITE_STATIC, SQLITE_UTF8));
}

void Rows::bind(std::span<const std::byte> blob) {
  check(sqlite3_bind_blob64(statement_.get(), ++bound_, blob.data(), blob.size(), SQLITE_STATIC));
}

void Rows::bind(std::int64_t number) {
  check(sqlite3_bind_int64(statement_.get(), ++bound_, number));
}

void Rows::bind(std::uint64_t number) {
  bind(static_cast<std::int64_t>(std::min<std::uint64_t>(number, std::numeric_limits<std::int64_t>::max())));
}

Database::Database(const std::string& path, Fail fail) : fail_(fail), connection_(nullptr, sqlite3_close) {
  sqlite3* connection = nullptr;
  const int status =
      sqlite3_open_v2(path.c_str(), &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, scrubbing_vfs());
  connection_.reset(connection);
  check(status);
}

void Database::check(int status) const {
  if (status != SQLITE_OK) fail_(status, sqlite3_errmsg(connection_.get()));
}

void Database::script(const char* sql) {
  check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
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
    check(sqlite3_prepare_v3(connection_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
    slot.reset(statement);
  }
  return slot.get();
}

}  // namespace bida::sqlite
