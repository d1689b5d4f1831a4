#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bida::protocol {

/// The largest number that may appear outside `data`: every JSON reader holds it exactly.
inline constexpr std::uint64_t max_integer = (std::uint64_t{1} << 53U) - 1;

/// A parsed JSON value. Numbers keep the text that they were written with, so that an app's `data` arrives with every
/// digit; Boost.JSON's own values would round them through a double.
///
/// Reading never fails: asking for a missing field gives null, and asking for the wrong kind gives an empty value.
class Json {
 public:
  enum class Kind : std::uint8_t { null, boolean, number, string, array, object };
  enum class KeyOrder : std::uint8_t { as_written, sorted };

  /// Nothing if `text` is not JSON in valid UTF-8, or nests deeper than any frame may; `why` then names the cause.
  static std::optional<Json> parse(std::string_view text, std::string* why = nullptr);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_null() const { return kind_ == Kind::null; }
  [[nodiscard]] bool is_bool() const { return kind_ == Kind::boolean; }
  [[nodiscard]] bool is_number() const { return kind_ == Kind::number; }
  [[nodiscard]] bool is_string() const { return kind_ == Kind::string; }
  [[nodiscard]] bool is_array() const { return kind_ == Kind::array; }
  [[nodiscard]] bool is_object() const { return kind_ == Kind::object; }

  /// True only for `true`.
  [[nodiscard]] bool boolean() const { return is_bool() && text_ == "true"; }
  /// A string's decoded bytes.
  [[nodiscard]] std::string_view string() const { return is_string() ? std::string_view(text_) : std::string_view(); }
  /// A whole number from 0 to max_integer.
  [[nodiscard]] std::optional<std::uint64_t> integer() const;

  /// An array's elements, or an object's values in the order written.
  [[nodiscard]] const std::vector<Json>& items() const { return items_; }
  /// The name under which this value stands in its object.
  [[nodiscard]] const std::string& key() const { return key_; }
  /// An object's field, or null.
  const Json& operator[](std::string_view key) const;

  /// Levels of nesting: 0 for a scalar, 1 for `{}`.
  [[nodiscard]] std::size_t depth() const;
  /// Compact JSON text.
  [[nodiscard]] std::string dump(KeyOrder order = KeyOrder::as_written) const;

 private:
  friend class JsonBuilder;
  void dump_to(std::string& out, KeyOrder order) const;

  Kind kind_ = Kind::null;
  std::string key_;
  std::string text_;
  std::vector<Json> items_;
};

/// Appends `text`, which is UTF-8, as a JSON string.
void append_quoted(std::string& out, std::string_view text);
void append_integer(std::string& out, std::uint64_t value);

/// Writes a JSON object field by field. Keys are our own literals and are not escaped.
class ObjectWriter {
 public:
  ObjectWriter() = default;
  /// Starts a frame: `{"type": type`.
  explicit ObjectWriter(std::string_view type) { string("type", type); }

  ObjectWriter& string(std::string_view key, std::string_view value);
  ObjectWriter& integer(std::string_view key, std::uint64_t value);
  ObjectWriter& boolean(std::string_view key, bool value);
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

 private:
  void begin(std::string_view key);

  std::string out_ = "{";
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
