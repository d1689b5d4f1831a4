#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "store/local/edits.hpp"
#include "store/local/index_view.hpp"
#include "store/local/keys.hpp"

namespace bida::store {

/// The tables that are queues. A row that is erased before the next checkpoint never leaves the journal.
class Queues {
 public:
  /// How many rows each numbered queue has, by the prefix of its keys.
  using Lengths = std::map<std::string, std::uint64_t>;

  explicit Queues(IndexView& index) : index_(index) {}

  /// It passes over the rows that are damaged.
  void scan(const Table& table, std::string_view owner, std::string_view from, const Visitor& visit);
  std::uint64_t length(const Table& table, std::string_view owner) { return stored_lengths()[key_of(table, owner)]; }

  /// Adds a change to a commit. An insert into a numbered queue takes the number after `last_number`.
  void edit(Edits& edits, const Change& change, std::uint64_t& last_number);
  /// Notes a row of a numbered queue that the commit adds in another way.
  void count_insert(const std::string& prefix) { ++changed_lengths()[prefix]; }
  /// Adds to the commit what its changes have made of the lengths.
  void finish(Edits& edits);
  /// Drops what a commit that was given up has left.
  void abandon() { changed_lengths_.reset(); }
  void forget() { floors_.clear(); }

 private:
  Lengths stored_lengths();
  Lengths& changed_lengths();

  IndexView& index_;
  std::optional<Lengths> changed_lengths_;
  /// By prefix, the item below which a queue has no row; nothing stands for a queue that is empty. Erased rows stay in
  /// RocksDB's files for a while as tombstones, and a scan from the very start would walk over them all.
  std::map<std::string, std::optional<std::string>> floors_;
};

}  // namespace bida::store
