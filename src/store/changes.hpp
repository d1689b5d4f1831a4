#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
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
  /// Some of the bytes that have been written.
  struct Span {
    std::uint32_t start = 0;
    std::uint32_t size = 0;
  };
  /// A row that has been written. It is no part of the commit until it is added.
  struct Row {
    Span item;
    Span value;
  };

  Changes() = default;
  Changes(const Changes& other) : entries_(other.entries_) { bytes_->append(other.bytes_->view()); }
  Changes(Changes&&) = default;
  Changes& operator=(Changes&&) = default;

  /// Gives what `write` appends to the buffer that it is given. Encoding a record there saves copying it.
  Span write(const auto& write) {
    const std::size_t start = bytes_->size();
    write(*bytes_);
    return {static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(bytes_->size() - start)};
  }
  Span copy(std::string_view bytes) {
    return write([&](protocol::Buffer& out) { out.append(bytes); });
  }

  void add(const Table& table, Change::Op op, Span owner, Row row) { entries_.push_back({&table, op, owner, row}); }
  void add(const Change& change) {
    add(*change.table, change.op, copy(change.owner), {copy(change.item), copy(change.value)});
  }
  void reserve(std::size_t changes, std::size_t bytes) {
    entries_.reserve(entries_.size() + changes);
    bytes_->room(bytes);
  }

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] std::size_t bytes() const { return bytes_->size(); }
  [[nodiscard]] bool has(const Table& table) const { return std::ranges::count(entries_, &table, &Entry::table) > 0; }

  /// Valid until the next write.
  [[nodiscard]] std::string_view view(Span span) const { return {bytes_->view().data() + span.start, span.size}; }

  /// Calls `visit` with each Change, in the order in which they were added.
  void for_each(const auto& visit) const {
    // The rows were written in another order, so the processor does not foresee which bytes come next.
    constexpr std::size_t rows_ahead = 6;
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      if (index + rows_ahead < entries_.size()) __builtin_prefetch(view(entries_[index + rows_ahead].row.value).data());
      const auto& [table, op, owner, row] = entries_[index];
      visit(Change{table, op, view(owner), view(row.item), view(row.value)});
    }
  }

 private:
  struct Entry {
    const Table* table;
    Change::Op op;
    Span owner;
    Row row;
  };

  std::vector<Entry> entries_;
  std::unique_ptr<protocol::Buffer> bytes_ = std::make_unique<protocol::Buffer>();
};

}  // namespace bida::store
