#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "store/local/journal_store.hpp"

namespace bida::store {

/// Reads out all that a single server has stored, as the changes that would make it in an empty store. It decodes every
/// record on the way, and throws Damaged at the first that cannot be read.
class Export {
 public:
  /// How many rows of each table it has come to.
  using Counts = std::map<const Table*, std::uint64_t>;
  /// Takes a bounded part, and the counts up to its end.
  using Sink = std::function<void(const Changes&, const Counts&)>;

  /// Opens a disk that holds a store, and changes none of its records.
  explicit Export(Disk& disk) : disk_(disk), store_(disk, {}) {}

  Source& source() { return store_; }
  Counts run(const Schema& schema, const Sink& sink);

 private:
  using RowVisitor = std::function<void(std::string_view owner, std::string_view item, std::string_view value)>;

  void for_each_key(const Table& table, char code, const RowVisitor& visit);
  void add_rows(const Table& table);
  void add_log(const Table& table);
  void add_blobs();
  void add(Change::Op op, std::string_view owner, std::string_view item, std::string_view value);
  void hand_over();

  Disk& disk_;
  JournalStore store_;
  const Layout* layout_ = nullptr;  ///< of the table under way
  const Sink* sink_ = nullptr;
  Changes part_;
  Counts counts_;
};

}  // namespace bida::store
