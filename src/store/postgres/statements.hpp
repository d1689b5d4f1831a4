#pragma once

// The SQL that follows from each table's declaration.

#include <map>
#include <string>
#include <vector>

#include "store/changes.hpp"
#include "store/postgres/connection.hpp"

namespace bida::store::postgres {

/// The statements of one table. Most take an array for each of their parameters, and so do for any number of rows.
struct Statements {
  explicit Statements(const Layout& declared);

  Layout layout;
  bool is_in_runs;               ///< as runs.hpp describes
  std::string_view name;         ///< of the table that holds the rows
  std::vector<Column> owner;     ///< none or one
  std::vector<Column> key;       ///< the owner and the item
  std::vector<Column> new_item;  ///< the item, without a number that the database gives
  std::vector<Column> fields;    ///< the record's, and then a run's earlier entries
  std::vector<Column> written;   ///< what an insert takes: the owner, `new_item` and `fields`

  // Each row that these find starts with the place of the key or range that has found it, counted from 1. Then come
  // its item and fields. Their last parameter is a plain limit on all rows together.
  // Where the key is a single column, the two gets have neither that place nor that limit, and take half the time.
  std::string get;           ///< takes keys
  std::string get_if_small;  ///< the same, but leaves out the rows whose Table::large_column is large
  std::string scan;          ///< takes the owner, the first item and a limit
  std::string scan_up_to;    ///< also takes the item at which to end, before the limit

  /// Of blobs: get_if_small for consecutive keys, of which it takes the first and the last. It searches the index once.
  std::string between_if_small;

  /// Locks the rows of these keys, in their order. It inserts those that are missing, and gives their keys.
  std::string lock;
  std::string insert;
  std::string upsert;
  std::string erase;
  std::string trim;   ///< takes the owner and two items
  std::string count;  ///< takes the owner
};

/// The statements of all tables.
class Tables {
 public:
  explicit Tables(const Schema& schema);

  const Statements& operator[](const Table& table) const { return statements_.at(table.code); }
  [[nodiscard]] const std::map<char, Statements>& all() const { return statements_; }

  /// Queues the statements that make these changes: one for each table and kind of change, but for trims.
  void send(Connection& database, const Changes& changes) const;
  /// The statements that add the declared tables and columns which the database lacks. It is empty if there are none.
  std::string missing_from(Connection& database) const;

 private:
  std::map<char, Statements> statements_;
};

}  // namespace bida::store::postgres
