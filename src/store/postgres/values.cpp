#include "store/postgres/values.hpp"

#include <libpq-fe.h>

#include "store/encoding.hpp"

namespace bida::store::postgres {
namespace {

/// An array starts with five words: its dimensions, flags, element type, length and lower bound.
constexpr std::size_t array_length_offset = 3 * sizeof(std::uint32_t);
constexpr std::uint32_t null_size = UINT32_MAX;
constexpr std::uint64_t lowest_bigint = std::uint64_t{1} << 63U;

template <class Number>
std::string_view bytes_of(const Number& number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

/// PostgreSQL's number for the type in which such a column's cells travel.
std::uint32_t type_oid(Column::Type type) {
  constexpr std::uint32_t boolean = 16;
  constexpr std::uint32_t bytea = 17;
  constexpr std::uint32_t int8 = 20;
  constexpr std::uint32_t text = 25;
  if (type == Column::Type::flag) return boolean;
  if (type == Column::Type::bytes) return bytea;
  return type == Column::Type::number ? int8 : text;
}

[[noreturn]] void fail_unknown_cell() {
  throw Damaged("", "a row of the database has a value that this release does not know");
}

}  // namespace

Arrays::Arrays(const std::vector<Column>& columns) : arrays_(columns.size()) {
  for (std::size_t index = 0; index < columns.size(); ++index) {
    for (const std::uint32_t word : {1U, 0U, type_oid(columns[index].type), 0U, 1U}) {
      arrays_[index].append(bytes_of(htobe32(word)));
    }
  }
}

protocol::Buffer& Arrays::begin_cell(std::uint32_t size) {
  protocol::Buffer& array = arrays_[column_];
  if (++column_ == arrays_.size()) {
    column_ = 0;
    ++rows_;
  }
  array.append(bytes_of(htobe32(size)));
  return array;
}

void Arrays::number(std::uint64_t value) {
  begin_cell(sizeof value).append(bytes_of(htobe64(value)));
}

void Arrays::text(std::string_view value) {
  begin_cell(static_cast<std::uint32_t>(value.size())).append(value);
}

void Arrays::null() {
  begin_cell(null_size);
}

void Arrays::key(const std::vector<Column>& columns, std::string_view bytes) {
  Decoder in(bytes);
  for (const Column& column : columns) {
    if (column.type == Column::Type::number) {
      number(in.done() ? lowest_bigint : in.ordered());
    } else {
      text(in.rest());
    }
  }
}

Arguments Arrays::take() {
  Arguments arguments;
  for (protocol::Buffer& array : arrays_) {
    protocol::Buffer::copy(array.data() + array_length_offset, bytes_of(htobe32(rows_)));
    arguments.emplace_back(array.view());
  }
  return arguments;
}

std::uint64_t Row::number() {
  const std::string_view bytes = text();
  if (bytes.size() != sizeof(std::uint64_t)) fail_unknown_cell();
  return Decoder(bytes).ordered();
}

bool Row::flag() {
  const std::string_view bytes = text();
  if (bytes.size() != 1) fail_unknown_cell();
  return bytes[0] != 0;
}

std::string_view Row::text() {
  const auto size = static_cast<std::size_t>(PQgetlength(&result_, index_, column_));
  if (size == 0 && skip_null()) fail_unknown_cell();
  return {PQgetvalue(&result_, index_, column_++), size};
}

bool Row::skip_null() {
  if (PQgetisnull(&result_, index_, column_) == 0) return false;
  ++column_;
  return true;
}

}  // namespace bida::store::postgres
