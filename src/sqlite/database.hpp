// A thin layer over SQLite: prepared statements that are kept, and failures as exceptions.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

struct sqlite3;
struct sqlite3_stmt;

namespace bida::sqlite {

/// Throws the exception that stands for SQLite's `status` in the caller's program.
using Fail = void (*)(int status, const char* message);

/// Calls the SQLite function that it was given when it goes.
template <typename T>
using Handle = std::unique_ptr<T, int (*)(T*)>;

/// One run of a statement. Bound text must outlive it.
class Rows {
 public:
  Rows(sqlite3_stmt* statement, Fail fail);

  /// Moves to the next row, if there is one.
  bool next();
  std::int64_t integer(int column) const;
  std::uint64_t count(int column) const { return static_cast<std::uint64_t>(integer(column)); }
  bool flag(int column) const { return integer(column) != 0; }
  std::string text(int column) const;

  void bind(std::string_view text);
  void bind(std::span<const std::byte> blob);
  void bind(std::int64_t number);
  /// SQLite's integers are signed, so a larger one (which means "no limit") becomes the largest.
  void bind(std::uint64_t number);
  void bind(std::same_as<bool> auto flag) { bind(std::int64_t{flag}); }

 private:
  void check(int status) const;

  Handle<sqlite3_stmt> statement_;  // Resets the statement, which the Database owns.
  Fail fail_;
  int bound_ = 0;
};

/// A file that exists already. Every call that fails throws through `fail`.
class Database {
 public:
  Database(const std::string& path, Fail fail);

  /// Runs statements that are needed once.
  void script(const char* sql);

  /// `sql` must be a constant: its address names the prepared statement.
  template <typename... Values>
  Rows select(const char* sql, const Values&... values) {
    Rows rows(prepared(sql), fail_);
    (rows.bind(values), ...);
    return rows;
  }

  template <typename... Values>
  void run(const char* sql, const Values&... values) {
    select(sql, values...).next();
  }

  /// The number of rows that the last statement changed.
  std::size_t changed_rows() const;
  void rollback() noexcept;
  sqlite3* connection() const { return connection_.get(); }

 private:
  sqlite3_stmt* prepared(const char* sql);
  void check(int status) const;

  Fail fail_;
  Handle<sqlite3> connection_;
  std::unordered_map<const char*, Handle<sqlite3_stmt>> statements_;
};

}  // namespace bida::sqlite
