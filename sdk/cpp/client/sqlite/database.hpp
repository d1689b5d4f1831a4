// A thin layer over SQLite: prepared statements that are kept, and failures as exceptions.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "client/core/store.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace bida::client {

/// Another connection holds the file.
class DatabaseBusy : public StoreError {
 public:
  using StoreError::StoreError;
};

/// Calls the SQLite function that it was given when it goes.
template <typename T>
using Handle = std::unique_ptr<T, int (*)(T*)>;

/// One run of a statement. Bound text must outlive it.
class Rows {
 public:
  explicit Rows(sqlite3_stmt* statement);

  /// Moves to the next row, if there is one.
  bool next();
  std::int64_t integer(int column) const;
  std::uint64_t count(int column) const { return static_cast<std::uint64_t>(integer(column)); }
  bool flag(int column) const { return integer(column) != 0; }
  std::string text(int column) const;

  void bind(std::string_view text);
  void bind(std::int64_t number);
  /// SQLite's integers are signed, so a larger one (which means "no limit") becomes the largest.
  void bind(std::uint64_t number);
  void bind(std::same_as<bool> auto flag) { bind(std::int64_t{flag}); }

 private:
  Handle<sqlite3_stmt> statement_;  // Resets the statement, which the Database owns.
  int bound_ = 0;
};

/// Every call throws StoreError when it fails.
class Database {
 public:
  explicit Database(const std::string& path);

  /// Runs statements that are needed once.
  void script(const char* sql);

  /// `sql` must be a constant: its address names the prepared statement.
  template <typename... Values>
  Rows select(const char* sql, const Values&... values) {
    Rows rows(prepared(sql));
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

  Handle<sqlite3> connection_;
  std::unordered_map<const char*, Handle<sqlite3_stmt>> statements_;
};

}  // namespace bida::client
