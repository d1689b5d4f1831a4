#pragma once

// Values on their way to and from PostgreSQL, in its binary format.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "store/table.hpp"

struct pg_result;

namespace bida::store::postgres {

/// A statement's parameters, each in binary.
using Arguments = std::vector<std::string>;

/// Rows as parameters: one array for each column, for `unnest` to take apart. Its cells are given row by row.
class Arrays final : public CellWriter {
 public:
  explicit Arrays(const std::vector<Column>& columns);

  void number(std::uint64_t value) override;
  void flag(bool value) override { text(value ? std::string_view("\1") : std::string_view("\0", 1)); }
  void text(std::string_view value) override;
  void null() override;
  /// Adds a cell for each of these columns of a key, from their bytes. Where those end early, as a bound's may, the
  /// cells are the lowest that there are.
  void key(const std::vector<Column>& columns, std::string_view bytes);

  /// Ends the object's use.
  Arguments take();

 private:
  /// Starts the next cell, and gives the array that takes its bytes.
  protocol::Buffer& begin_cell(std::uint32_t size);

  std::vector<protocol::Buffer> arrays_;
  std::size_t column_ = 0;
  std::uint32_t rows_ = 0;
};

/// One row of a result, read from left to right.
class Row final : public CellReader {
 public:
  Row(const pg_result& result, int index) : result_(result), index_(index) {}

  std::uint64_t number() override;
  bool flag() override;
  std::string_view text() override;
  bool skip_null() override;

  void operator()(auto&... values) { (get(values), ...); }

 private:
  void get(std::uint64_t& value) { value = number(); }
  void get(bool& value) { value = flag(); }
  void get(std::string& value) { value = text(); }

  const pg_result& result_;
  int index_;
  int column_ = 0;
};

}  // namespace bida::store::postgres
