#pragma once

// How a field of each type is stored: as bytes in a record, and as a cell in SQL. To store another type, specialize
// Value for it beside the table that needs it.

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <string>
#include <vector>

#include "model/name.hpp"
#include "protocol/json.hpp"
#include "store/encoding.hpp"
#include "store/table.hpp"

namespace bida::store {

[[noreturn]] inline void fail_unknown_value() {
  fail_damaged("a record has a value that this release does not know");
}

inline protocol::Json parse_stored_json(std::string_view text) {
  std::optional<protocol::Json> json = protocol::Json::parse(text);
  if (!json) fail_unknown_value();
  return std::move(*json);
}

/// The same for an object's fields without their braces, as bodies and events have them.
inline protocol::Json parse_stored_fields(std::string_view fields) {
  return parse_stored_json(protocol::ObjectWriter().fields(fields).take());
}

template <class T>
struct Value;

template <>
struct Value<std::uint64_t> {
  static constexpr auto type = Column::Type::number;
  static void write(protocol::Buffer& out, std::uint64_t value) { append_varint(out, value); }
  static void read(Decoder& in, std::uint64_t& value) { value = in.varint(); }
  static void to_cell(CellWriter& out, std::uint64_t value) { out.number(value); }
  static void from_cell(CellReader& in, std::uint64_t& value) { value = in.number(); }
};

/// For an enum whose values run from `first` to `last`.
template <auto first, auto last>
struct NumberedValue {
  using Enum = decltype(first);

  static constexpr auto type = Column::Type::number;
  static void write(protocol::Buffer& out, Enum value) { append_varint(out, static_cast<std::uint64_t>(value)); }
  static void read(Decoder& in, Enum& value) { value = checked(in.varint()); }
  static void to_cell(CellWriter& out, Enum value) { out.number(static_cast<std::uint64_t>(value)); }
  static void from_cell(CellReader& in, Enum& value) { value = checked(in.number()); }

  static Enum checked(std::uint64_t number) {
    if (number < static_cast<std::uint64_t>(first) || number > static_cast<std::uint64_t>(last)) fail_unknown_value();
    return static_cast<Enum>(number);
  }
};

template <>
struct Value<bool> : NumberedValue<false, true> {
  static constexpr auto type = Column::Type::flag;
  static void to_cell(CellWriter& out, bool value) { out.flag(value); }
  static void from_cell(CellReader& in, bool& value) { value = in.flag(); }
};

/// UTF-8 without a NUL.
template <>
struct Value<std::string> {
  static constexpr auto type = Column::Type::text;
  static void write(protocol::Buffer& out, std::string_view value) { append_sized(out, value); }
  static void read(Decoder& in, auto& value) { value.assign(in.sized()); }
  static void to_cell(CellWriter& out, std::string_view value) { out.text(value); }
  static void from_cell(CellReader& in, auto& value) { value.assign(in.text()); }
};

template <>
struct Value<model::Name> : Value<std::string> {};

/// A view of the stored bytes, and valid as long as those are.
template <>
struct Value<std::string_view> : Value<std::string> {
  static void read(Decoder& in, std::string_view& value) { value = in.sized(); }
};

/// For text that may hold a NUL, which PostgreSQL refuses. Its cell is a JSON string.
struct AnyText : Value<std::string> {
  static void to_cell(CellWriter& out, std::string_view value) {
    std::string quoted;
    protocol::append_quoted(quoted, value);
    out.text(quoted);
  }
  static void from_cell(CellReader& in, std::string& value) { value = parse_stored_json(in.text()).string(); }
};

/// For text that is all of its record, and so needs no length. Such a record cannot gain a field.
struct WholeRecord : Value<std::string> {
  static void write(protocol::Buffer& out, std::string_view value) { out.append(value); }
  static void read(Decoder& in, std::string& value) { value.assign(in.rest()); }
};

template <std::size_t size>
struct Value<std::array<char, size>> {
  using Bytes = std::array<char, size>;

  static constexpr auto type = Column::Type::bytes;
  static void write(protocol::Buffer& out, const Bytes& value) { out.append(std::string_view(value.data(), size)); }
  static void read(Decoder& in, Bytes& value) { in.take(size).copy(value.data(), size); }
  static void to_cell(CellWriter& out, const Bytes& value) { out.text({value.data(), size}); }
  static void from_cell(CellReader& in, Bytes& value) { Decoder(in.text()).take(size).copy(value.data(), size); }
};

/// For a value that may be absent, and whose cell is text if it is there.
template <class Present>
struct Optional {
  static_assert(Present::type == Column::Type::text);

  static constexpr auto type = Column::Type::optional_text;
  static void write(protocol::Buffer& out, const auto& value) {
    Value<bool>::write(out, value.has_value());
    if (value) Present::write(out, *value);
  }
  static void read(Decoder& in, auto& value) {
    value.reset();
    if (Value<bool>::checked(in.varint())) Present::read(in, value.emplace());
  }
  static void to_cell(CellWriter& out, const auto& value) {
    if (value) {
      Present::to_cell(out, *value);
    } else {
      out.null();
    }
  }
  static void from_cell(CellReader& in, auto& value) {
    if (!in.skip_null()) Present::from_cell(in, value.emplace());
  }
};

template <class T>
struct Value<std::optional<T>> : Optional<Value<T>> {};

template <>
struct Value<std::vector<std::uint64_t>> {
  using Numbers = std::vector<std::uint64_t>;

  static constexpr auto type = Column::Type::numbers;
  static void write(protocol::Buffer& out, const Numbers& values) {
    append_varint(out, values.size());
    for (const std::uint64_t value : values) append_varint(out, value);
  }
  static void read(Decoder& in, Numbers& values) {
    values.clear();
    for (std::uint64_t count = in.varint(); count > 0; --count) values.push_back(in.varint());
  }
  static void to_cell(CellWriter& out, const Numbers& values) {
    protocol::Buffer list;
    for (const std::uint64_t value : values) {
      if (!list.empty()) list.append(",");
      list.append_decimal(value);
    }
    out.text(protocol::joined("{", list.view(), "}"));
  }
  /// The cell comes as a JSON array, so no number may be over protocol::max_integer.
  static void from_cell(CellReader& in, Numbers& values) {
    const protocol::Json list = parse_stored_json(in.text());
    for (const protocol::Json& value : list.items()) values.push_back(value.integer().value_or(0));
  }
};

/// Its cell is a JSON array, or empty while the list is.
template <>
struct Value<std::vector<std::string>> {
  using Texts = std::vector<std::string>;

  static constexpr auto type = Column::Type::text;
  static void write(protocol::Buffer& out, const Texts& values) {
    append_varint(out, values.size());
    for (const std::string& value : values) append_sized(out, value);
  }
  static void read(Decoder& in, Texts& values) {
    values.clear();
    for (std::uint64_t count = in.varint(); count > 0; --count) values.emplace_back(in.sized());
  }
  static void to_cell(CellWriter& out, const Texts& values) {
    std::string list;
    for (const std::string& value : values) {
      list += list.empty() ? '[' : ',';
      protocol::append_quoted(list, value);
    }
    out.text(list.empty() ? list : list + ']');
  }
  static void from_cell(CellReader& in, Texts& values) {
    const std::string_view cell = in.text();
    if (cell.empty()) return;
    const protocol::Json list = parse_stored_json(cell);
    for (const protocol::Json& value : list.items()) values.emplace_back(value.string());
  }
};

/// For a struct of nothing but numbers, which most records do without. It takes one cell, a list that is empty while
/// the struct is absent. It may gain members at its end.
template <class Struct>
struct OptionalNumbers {
  using List = Value<std::vector<std::uint64_t>>;
  using Members = std::array<std::uint64_t, sizeof(Struct) / sizeof(std::uint64_t)>;

  static constexpr auto type = List::type;
  static void write(protocol::Buffer& out, const std::optional<Struct>& value) { List::write(out, list_of(value)); }
  static void read(Decoder& in, std::optional<Struct>& value) {
    List::Numbers list;
    list.reserve(Members().size());
    List::read(in, list);
    value = struct_of(list);
  }
  static void to_cell(CellWriter& out, const std::optional<Struct>& value) { List::to_cell(out, list_of(value)); }
  static void from_cell(CellReader& in, std::optional<Struct>& value) {
    List::Numbers list;
    List::from_cell(in, list);
    value = struct_of(list);
  }

 private:
  static List::Numbers list_of(const std::optional<Struct>& value) {
    if (!value) return {};
    const auto members = std::bit_cast<Members>(*value);
    return {members.begin(), members.end()};
  }
  static std::optional<Struct> struct_of(const List::Numbers& list) {
    if (list.empty()) return std::nullopt;
    Members members{};
    if (list.size() > members.size()) fail_unknown_value();
    std::ranges::copy(list, members.begin());
    return std::bit_cast<Struct>(members);
  }
};

}  // namespace bida::store
