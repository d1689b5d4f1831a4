#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "store/table.hpp"

namespace bida::store {

/// A change to one row, or a trim of many. Its views are valid until its Changes are added to, moved or destroyed.
struct Change {
  enum class Op : std::uint8_t {
    insert,  ///< of a row that is known to be absent, which is cheaper than a put
    put,
    erase,
    trim,  ///< drops a log's rows above `item`, up to the item in `value`; they may stay readable for a while
  };

  const Table* table = nullptr;
  Op op = Op::put;
  std::string_view owner;
  std::string_view item;
  std::string_view value;
};

/// All that is to be committed as one. A row appears once, in its final form.
class Changes {
 public:
  void add(const Change& change) {
    const std::size_t item_start = bytes_.size() + change.owner.size();
    const std::size_t value_start = item_start + change.item.size();
    entries_.push_back({change.table, change.op, bytes_.size(), item_start, value_start});
    bytes_.append(change.owner).append(change.item).append(change.value);
  }

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] std::size_t bytes() const { return bytes_.size(); }
  [[nodiscard]] bool has(const Table& table) const { return std::ranges::count(entries_, &table, &Entry::table) > 0; }

  /// Calls `visit` with each Change, in the order in which they were added.
  void for_each(const auto& visit) const {
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      const Entry& entry = entries_[index];
      const std::size_t end = index + 1 < entries_.size() ? entries_[index + 1].owner_start : bytes_.size();
      visit(Change{entry.table, entry.op, between(entry.owner_start, entry.item_start),
                   between(entry.item_start, entry.value_start), between(entry.value_start, end)});
    }
  }

 private:
  /// Where a change's parts are in bytes_. Each ends where the next starts.
  struct Entry {
    const Table* table;
    Change::Op op;
    std::size_t owner_start;
    std::size_t item_start;
    std::size_t value_start;
  };

  [[nodiscard]] std::string_view between(std::size_t start, std::size_t end) const {
    return {bytes_.data() + start, end - start};
  }

  std::vector<Entry> entries_;
  std::string bytes_;
};

}  // namespace bida::store
