#pragma once

// A record is a struct that declares its table and lists its fields, once:
//
//     struct Draft {
//       std::string chat;
//       std::uint64_t reply_to = 0;
//
//       static constexpr store::Table table{
//           .name = "drafts", .code = 'f', .holds = "the drafts", .owner = {"user_id"}, .locked_by = &User::table};
//       static void describe(auto& io, auto& draft) {
//         io.key("chat", draft.chat);
//         io.field(1, "reply_to", draft.reply_to);
//       }
//     };
//
// Everything below is an `io` for describe(), or a call of it. The item is made of the key() parts: numbers, and
// perhaps one text at the end. A field is stored as its tag and its value, and is left out while it is 0, false or
// empty. So a record gains a field by taking the next tag, and the records that were stored before read as having that
// value. A fourth argument of field() names another way to store the value than Value of its type.

#include "protocol/error.hpp"
#include "store/values.hpp"

namespace bida::store {
namespace io {

struct ItemWriter {
  protocol::Buffer& out;

  void key(std::string_view /*name*/, std::uint64_t part) { out.append(ordered(part)); }
  void key(std::string_view /*name*/, std::string_view part) { out.append(part); }
  void field(const auto&... /*all*/) {}
};

struct ItemReader {
  Decoder in;

  void key(std::string_view /*name*/, std::uint64_t& part) { part = in.ordered(); }
  void key(std::string_view /*name*/, auto& part) { part.assign(in.rest()); }
  void field(const auto&... /*all*/) {}
};

struct FieldWriter {
  protocol::Buffer& out;
  std::uint8_t untagged_fields;

  void key(const auto&... /*all*/) {}

  template <class T, class Stored = Value<T>>
  void field(std::uint8_t tag, std::string_view /*name*/, const T& value, Stored /*how*/ = {}) {
    if (tag > untagged_fields) {
      if (value == T()) return;
      append_varint(out, tag);
    }
    Stored::write(out, value);
  }
};

struct FieldReader {
  Decoder in;
  std::uint8_t untagged_fields;

  void key(const auto&... /*all*/) {}

  template <class T, class Stored = Value<T>>
  void field(std::uint8_t tag, std::string_view /*name*/, T& value, Stored /*how*/ = {}) {
    if (tag <= untagged_fields || in.skip(tag)) {
      Stored::read(in, value);
    } else {
      value = T();
    }
  }
};

struct ToCells {
  CellWriter& cells;

  void key(const auto&... /*all*/) {}

  template <class T, class Stored = Value<T>>
  void field(std::uint8_t /*tag*/, std::string_view /*name*/, const T& value, Stored /*how*/ = {}) {
    Stored::to_cell(cells, value);
  }
};

struct FromCells {
  CellReader& cells;

  void key(std::string_view name, auto& part) { field(0, name, part); }

  template <class T, class Stored = Value<T>>
  void field(std::uint8_t /*tag*/, std::string_view /*name*/, T& value, Stored /*how*/ = {}) {
    Stored::from_cell(cells, value);
  }
};

struct ColumnLister {
  Layout& layout;
  std::uint8_t last_tag = 0;

  template <class T>
  void key(std::string_view name, const T& /*part*/) {
    const bool follows_text = !layout.item.empty() && layout.item.back().type == Column::Type::text;
    protocol::invariant(last_tag == 0 && !follows_text, "a key comes before the fields, and has text only at its end");
    layout.item.push_back({name, Value<T>::type});
  }

  template <class T, class Stored = Value<T>>
  void field(std::uint8_t tag, std::string_view name, const T& /*value*/, Stored /*how*/ = {}) {
    protocol::invariant(tag > last_tag && tag < varint_more, "a record's tags ascend, from 1 to at most 127");
    last_tag = tag;
    layout.fields.push_back({name, Stored::type});
  }
};

}  // namespace io

/// These two append to `out`.
template <class Record>
void encode_item(protocol::Buffer& out, const Record& record) {
  io::ItemWriter writer{out};
  Record::describe(writer, record);
}

template <class Record>
[[gnu::flatten]] void encode_fields(protocol::Buffer& out, const Record& record) {
  io::FieldWriter writer{out, Record::table.untagged_fields};
  Record::describe(writer, record);
}

/// These two throw Damaged on bytes that are no such record. They set all of its fields, so it may be used again.
template <class Record>
[[gnu::flatten]] void decode_fields(Record& record, std::string_view value) {
  io::FieldReader reader{Decoder(value), Record::table.untagged_fields};
  Record::describe(reader, record);
  if (!reader.in.done()) fail_damaged("a record has a field that this release does not know");
}

template <class Record>
void decode(Record& record, std::string_view item, std::string_view value) {
  io::ItemReader reader{Decoder(item)};
  Record::describe(reader, record);
  if (!reader.in.done()) fail_damaged("a key is too long");
  decode_fields(record, value);
}

template <class Record>
Layout layout_of() {
  Layout layout{&Record::table};
  io::ColumnLister lister{layout};
  const Record sample;
  Record::describe(lister, sample);
  layout.check = [](std::string_view item, std::string_view value) {
    Record record;
    decode(record, item, value);
  };
  layout.to_cells = [](std::string_view value, CellWriter& cells) {
    Record record;
    decode_fields(record, value);
    io::ToCells writer{cells};
    Record::describe(writer, record);
  };
  layout.from_cells = [](CellReader& cells, protocol::Buffer& item, protocol::Buffer& value) {
    Record record;
    io::FromCells reader{cells};
    Record::describe(reader, record);
    encode_item(item, record);
    encode_fields(value, record);
  };
  return layout;
}

/// The records of all tables.
template <class... Records>
struct TableList {
  template <class Record>
  static constexpr bool has = ((Record::table.name == Records::table.name) || ...);

  // It compares no addresses, which are not constants under UndefinedBehaviorSanitizer.
  static constexpr bool has_distinct_names_and_codes() {
    const std::array tables{Records::table...};
    for (std::size_t index = 0; index < tables.size(); ++index) {
      const Table& one = tables.at(index);
      // A data folder keeps rows of its own under these two.
      if (one.code == '!' || one.code == 'e') return false;
      for (std::size_t other_index = 0; other_index < tables.size(); ++other_index) {
        const Table& other = tables.at(other_index);
        const bool shares_put_code = one.put_code != 0 && one.put_code == other.put_code;
        if (one.code == other.put_code) return false;
        if (index != other_index && (one.name == other.name || one.code == other.code || shares_put_code)) return false;
      }
    }
    return true;
  }

  static Schema schema() { return {layout_of<Records>()...}; }
};

}  // namespace bida::store
