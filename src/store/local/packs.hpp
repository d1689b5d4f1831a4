#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "store/local/edits.hpp"
#include "store/local/index_view.hpp"

namespace bida::store {

/// A row together with the few that it owns in other tables, as one value: a direct chat and its two members. A key
/// costs far more to read and write than these bytes do.
struct Pack {
  struct Row {
    char code = 0;
    std::string_view item;
    std::string_view value;
  };

  std::optional<std::string_view> record;
  std::vector<Row> rows;  ///< ascending

  /// Nothing if the value is a record alone.
  static std::optional<Pack> parse(std::string_view value);
  void write_to(protocol::Buffer& out) const;
  void apply(const Change& change);
};

/// The rows of the tables for which Table::packs or Table::is_packed is set.
class Packs {
 public:
  explicit Packs(IndexView& index) : index_(index) {}

  /// The pack that has this row or would have it, or null if the row has a key of its own. It is valid until trim() or
  /// forget().
  const Pack* find(const Table& table, std::string_view owner, std::string_view item) {
    Entry* entry = entry_of(table, owner, item);
    return entry == nullptr ? nullptr : &*entry->pack;
  }

  /// Takes a change for the next commit, if its row is in a pack. Its views must last until finish().
  bool edit(const Change& change);
  /// Adds the changed packs to the commit. forget() must follow, whatever becomes of it.
  void finish(Edits& edits);

  /// Bounds the memory, where there are many reads and no commit.
  void trim();
  void forget();

 private:
  struct Entry {
    std::vector<char> stored;  ///< what the views of `pack` are of; unlike a short string's, they survive a move
    std::optional<Pack> pack;  ///< nothing if the stored row is a record alone
    bool is_changed = false;
  };
  using Entries = std::unordered_map<std::string, Entry>;

  Entry* entry_of(const Table& table, std::string_view owner, std::string_view item);

  IndexView& index_;
  /// By key, those that were read since the last commit. A batch comes back to each for every row, and to write it.
  Entries entries_;
  Entries::value_type* latest_ = nullptr;
  std::vector<const Entries::value_type*> changed_;
};

}  // namespace bida::store
