#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/buffer.hpp"

namespace bida::protocol {

/// The largest number that may appear outside `data`: every JSON reader holds it exactly.
inline constexpr std::uint64_t max_integer = (std::uint64_t{1} << 53U) - 1;

/// A parsed JSON value. Numbers keep the text that they were written with, so that an app's `data` arrives with every
/// digit; Boost.JSON's own values would round them through a double.
///
/// Reading never fails: asking for a missing field gives null, and asking for the wrong kind gives an empty value.
///
/// All values of one parse share its memory, and a copy of any of them keeps that alive.
class Json {
 public:
  enum class Kind : std::uint8_t { null, boolean, number, string, array, object };
  enum class KeyOrder : std::uint8_t { as_written, sorted };

  Json() = default;
  Json(const Json& other);
  Json(Json&&) noexcept = default;
  Json& operator=(const Json& other) { return *this = Json(other); }
  Json& operator=(Json&&) noexcept = default;

  /// Nothing if `text` is not JSON in valid UTF-8, or nests deeper than any frame may; `why` then names the cause.
  static std::optional<Json> parse(std::string_view text, std::string* why = nullptr);

  [[nodiscard]] Kind kind() const { return node_.kind; }
  [[nodiscard]] bool is_null() const { return kind() == Kind::null; }
  [[nodiscard]] bool is_bool() const { return kind() == Kind::boolean; }
  [[nodiscard]] bool is_number() const { return kind() == Kind::number; }
  [[nodiscard]] bool is_string() const { return kind() == Kind::string; }
  [[nodiscard]] bool is_array() const { return kind() == Kind::array; }
  [[nodiscard]] bool is_object() const { return kind() == Kind::object; }

  /// True only for `true`.
  [[nodiscard]] bool boolean() const { return is_bool() && text() == "true"; }
  /// A string's decoded bytes.
  [[nodiscard]] std::string_view string() const { return is_string() ? text() : std::string_view(); }
  /// A whole number from 0 to max_integer.
  [[nodiscard]] std::optional<std::uint64_t> integer() const;

  /// An array's elements, or an object's values in the order written.
  [[nodiscard]] std::span<const Json> items() const { return {node_.items, node_.item_count}; }
  /// The name under which this value stands in its object.
  [[nodiscard]] std::string_view key() const { return {node_.key, node_.key_bytes}; }
  /// An object's field, or null.
  const Json& operator[](std::string_view name) const {
    if (!is_object()) return absent_;
    for (const Json& item : items()) {
      if (item.key() == name) return item;
    }
    return absent_;
  }

  /// Levels of nesting: 0 for a scalar, 1 for `{}`.
  [[nodiscard]] std::size_t depth() const;
  /// Compact JSON text.
  [[nodiscard]] std::string dump(KeyOrder order = KeyOrder::as_written) const;

 private:
  friend class JsonBuilder;
  struct Document;
  struct Node {
    const char* key = nullptr;
    const char* text = nullptr;
    const Json* items = nullptr;
    std::uint32_t key_bytes = 0;
    std::uint32_t text_bytes = 0;
    std::uint32_t item_count = 0;
    Kind kind = Kind::null;
  };

  Json(const Node& node, const Document* document) : node_(node), document_(document) {}
  [[nodiscard]] std::string_view text() const { return {node_.text, node_.text_bytes}; }
  void dump_to(Buffer& out, KeyOrder order) const;

  static const Json absent_;

  Node node_;
  const Document* document_ = nullptr;
  std::shared_ptr<const Document> share_;  ///< null in the values that lie within the document
};

/// Appends `text`, which is UTF-8, as a JSON string.
void append_quoted(Buffer& out, std::string_view text);
void append_quoted(std::string& out, std::string_view text);
void append_integer(std::string& out, std::uint64_t value);

/// Writes a JSON object field by field. Keys are our own literals and are not escaped.
class ObjectWriter {
 public:
  ObjectWriter() {}  // As for Buffer.
  /// Starts a frame: `{"type": type`.
  explicit ObjectWriter(std::string_view type) { string("type", type); }

  ObjectWriter& string(std::string_view key, std::string_view value) {
    append_quoted(begin(key), value);
    return *this;
  }
  ObjectWriter& integer(std::string_view key, std::uint64_t value) {
    begin(key).append_decimal(value);
    return *this;
  }
  ObjectWriter& boolean(std::string_view key, bool value) { return json(key, value ? "true" : "false"); }
  /// `"key": true`, or nothing.
  ObjectWriter& flag(std::string_view key, bool value) { return value ? boolean(key, true) : *this; }
  ObjectWriter& strings(std::string_view key, const std::vector<std::string>& values);
  /// A value that is already JSON text.
  ObjectWriter& json(std::string_view key, std::string_view value);
  /// Adds what another writer's take_fields() gave.
  ObjectWriter& fields(std::string_view written);

  /// The object, with its braces.
  std::string take();
  /// The fields without braces, to be spliced into another object.
  std::string take_fields();
  /// The same without a copy. It is valid until the writer changes.
  [[nodiscard]] std::string_view view_fields() const { return out_.view().substr(out_.empty() ? 0 : 1); }

 private:
  Buffer& begin(std::string_view key) {
    out_.append(",\"", key, "\":");
    return out_;
  }

  Buffer out_;  ///< each field after a comma, the first too
};

/// Writes a JSON array from values that are already JSON text.
class ArrayWriter {
 public:
  void add(std::string_view value);
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::size_t bytes() const { return out_.size() + 1; }
  std::string take();

 private:
  std::string out_ = "[";
  std::size_t count_ = 0;
};

}  // namespace bida::protocol
