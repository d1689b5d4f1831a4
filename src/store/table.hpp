#pragma once

// All that a store knows of what it keeps. A record declares its table as record.hpp shows.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/buffer.hpp"

namespace bida::store {

class Source;

/// Gives the lowest of an owner's items in a log that is not trimmed.
using FirstItems = std::function<std::string(std::string_view owner)>;

/// A column of a table in SQL. The parts of a key are text or numbers.
struct Column {
  enum class Type : std::uint8_t { text, optional_text, number, numbers, flag, bytes };

  std::string_view name;
  Type type = Type::text;
};

/// A row's key is its owner, if the table has owners, and its item. One owner's rows are in the byte order of their
/// items. An owner that is text holds no NUL.
struct Table {
  enum class Kind : std::uint8_t {
    rows,
    /// Each owner's inserts come in ascending order, and rows leave only by trimming. That is much cheaper to store.
    log,
    /// Work that waits, which is read from its start. A scan may pass over damaged rows, so that they do not hold up
    /// the others. In a transaction it finds nothing while another engine's transaction has scanned that queue.
    queue,
    /// Content, keyed by Source::next_number() and read only by get(). What a put overwrites leaves the disk in time.
    /// There is one such table.
    blobs,
  };

  std::string_view name;  ///< in PostgreSQL
  char code = 0;          ///< the first byte of its keys in a data folder
  /// What one owner's rows hold, as `bida check` and PostgreSQL's catalog show it to an operator.
  std::string_view holds;
  Kind kind = Kind::rows;
  Column owner;  ///< without a name if the table has no owners
  /// The fields up to this tag are in every record, so their tags are not stored. It never changes once released.
  std::uint8_t untagged_fields = 0;

  // How engines that share a store keep out of each other's way.
  /// Above 0 if a transaction locks each row that it gets. Tables are locked in ascending order of this. A row
  /// that is absent is inserted to be locked, and the same transaction's scans may show it, with empty fields.
  std::uint8_t lock_order = 0;
  /// The table whose row with the owner's key is locked before any of that owner's rows are read. A table
  /// may do without only if it is a queue, or is read only once a locked row has been found.
  const Table* locked_by = nullptr;

  /// Of a queue: the store gives each inserted row the last part of its key, in the order of the inserts. Two commits
  /// that have held the same lock get their numbers in their order.
  bool is_numbered = false;
  /// Of a log: the code under which a data folder keeps the rows that are put, and not inserted. 0 if none are.
  char put_code = 0;
  /// Of a log whose trimmed rows a store may still hold.
  FirstItems (*first_items)(Source&) = nullptr;

  // These change no answer, and only make the table cheaper.
  /// Of a log: false for an item that is never inserted, so that get() need not search the log for it.
  bool (*may_be_inserted)(std::string_view item) = nullptr;
  /// True for a row of this table that has only a few rows in tables which are `packed`. A data folder then keeps them
  /// all under one key.
  bool (*packs)(std::string_view item) = nullptr;
  /// An owner's rows exist only while its row in `locked_by` does, and are mostly read along with that row.
  bool is_packed = false;
  /// A column that may be so large that its row is worth fetching only once it is certainly needed.
  std::string_view large_column;
  /// Of a log that takes no puts, and whose items are numbers: the table in which PostgreSQL keeps several consecutive
  /// entries to a row. `name` is then a view of it. A scan with a limit looks at only so many numbers, holes included.
  std::string_view runs_name;

  [[nodiscard]] constexpr bool has_owners() const { return !owner.name.empty(); }
};

/// Takes the values of a row in SQL, from left to right.
class CellWriter {
 public:
  virtual ~CellWriter() = default;

  virtual void number(std::uint64_t value) = 0;
  virtual void flag(bool value) = 0;
  /// Also for bytes, and for numbers in the form `{1,2}`.
  virtual void text(std::string_view value) = 0;
  virtual void null() = 0;
};

/// Gives the values of a row in SQL, from left to right. It throws Damaged on one of another type.
class CellReader {
 public:
  virtual ~CellReader() = default;

  virtual std::uint64_t number() = 0;
  virtual bool flag() = 0;
  virtual std::string_view text() = 0;
  /// Takes the next value if it is null.
  virtual bool skip_null() = 0;
};

/// A table with what follows from its record's fields, for code that knows no record's type.
struct Layout {
  const Table* table = nullptr;
  std::vector<Column> item;
  std::vector<Column> fields;
  /// Throws Damaged unless these are the bytes of a record.
  void (*check)(std::string_view item, std::string_view value) = nullptr;
  /// These two turn a record's bytes into the cells of `fields`, and the cells of `item` and `fields` into its bytes.
  void (*to_cells)(std::string_view value, CellWriter& cells) = nullptr;
  void (*from_cells)(CellReader& cells, protocol::Buffer& item, protocol::Buffer& value) = nullptr;
};

/// Every table.
using Schema = std::vector<Layout>;

}  // namespace bida::store
