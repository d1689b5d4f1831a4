#include "store/postgres/values.hpp"

#include <libpq-fe.h>

#include "store/encoding.hpp"

namespace bida::store::postgres {
namespace {

/// An array starts with five words: its dimensions, flags, element type, length and lower bound.
constexpr std::size_t array_length_offset = 3 * sizeof(std::uint32_t);
constexpr std::uint32_t null_size = UINT32_MAX;
constexpr std::uint64_t lowest_bigint = std::uint64_t{1} << 63U;

std::string word(std::uint32_t value) {
  value = htobe32(value);
  return {reinterpret_cast<const char*>(&value), sizeof value};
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

Arrays::Arrays(const std::vector<Column>& columns) {
  for (const Column& column : columns) {
    arrays_.push_back(protocol::joined(word(1), word(0), word(type_oid(column.type)), word(0), word(1)));
  }
}

void Arrays::number(std::uint64_t value) {
  text(ordered(value));
}

void Arrays::text(std::string_view value) {
  next_array().append(word(static_cast<std::uint32_t>(value.size()))).append(value);
}

void Arrays::null() {
  next_array().append(word(null_size));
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
  const std::string length = word(static_cast<std::uint32_t>(cells_ / arrays_.size()));
  for (std::string& array : arrays_) array.replace(array_length_offset, length.size(), length);
  return std::move(arrays_);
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
  if (skip_null()) fail_unknown_cell();
  const int column = column_++;
  return {PQgetvalue(&result_, index_, column), static_cast<std::size_t>(PQgetlength(&result_, index_, column))};
}

bool Row::skip_null() {
  if (PQgetisnull(&result_, index_, column_) == 0) return false;
  ++column_;
  return true;
}

}  // namespace bida::store::postgres
