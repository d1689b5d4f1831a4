#pragma once

// Values on their way to and from PostgreSQL, in its binary format.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/hook.hpp"
#include "model/records.hpp"

struct pg_result;

namespace bida::store::postgres {

/// A statement's parameters. Many rows go as one array for each column, for `unnest` to take apart.
class Arguments {
 public:
  /// One plain parameter each.
  static Arguments of(const auto&... values) {
    Arguments arguments;
    (arguments.add_value(values), ...);
    return arguments;
  }

  /// Adds an element to each array. Every row has the same types, and comes before any plain parameter.
  void add_row(const auto&... fields) {
    arrays_ = sizeof...(fields);
    if (rows_++ == 0) values_.assign(arrays_, std::string(array_header_bytes, '\0'));
    std::size_t column = 0;
    (add_element(values_[column++], fields), ...);
  }

  void add_value(const auto& value) { put(values_.emplace_back(), value); }

  [[nodiscard]] bool has_rows() const { return rows_ > 0; }
  /// Ends the object's use.
  std::vector<std::string> take();

 private:
  enum class Type : std::uint32_t { boolean = 16, bytea = 17, int8 = 20, text = 25 };

  static constexpr std::size_t word_bytes = 4;
  /// Its words: dimensions, flags, element type, length, lower bound.
  static constexpr std::size_t array_header_bytes = 5 * word_bytes;
  static constexpr std::uint32_t null_size = UINT32_MAX;

  static void set_word(std::string& out, std::size_t offset, std::uint32_t word);
  static Type put(std::string& out, std::uint64_t number);
  static Type put(std::string& out, bool flag);
  static Type put(std::string& out, std::string_view text);
  static Type put(std::string& out, const char* text) = delete;  // it would go as a bool
  static Type put(std::string& out, const model::RequestHash& hash);
  static Type put(std::string& out, model::EventType type);
  static Type put(std::string& out, model::HookType type) { return put(out, static_cast<std::uint64_t>(type)); }
  static Type put(std::string& out, model::HookQueue queue) { return put(out, static_cast<std::uint64_t>(queue)); }
  static Type put(std::string& out, protocol::ErrorCode code);
  static Type put(std::string& out, const std::vector<model::BodyId>& bodies);
  static Type put(std::string& out, const std::vector<model::Reaction>& reactions);

  static void add_element(std::string& array, const auto& value) {
    const std::size_t start = array.size();
    array.append(word_bytes, '\0');
    set_word(array, 2 * word_bytes, static_cast<std::uint32_t>(put(array, value)));
    set_word(array, start, static_cast<std::uint32_t>(array.size() - start - word_bytes));
  }

  /// Only what goes as text may be absent.
  template <class T>
  static void add_element(std::string& array, const std::optional<T>& value) {
    if (value) return add_element(array, *value);
    array.append(word_bytes, '\0');
    set_word(array, 2 * word_bytes, static_cast<std::uint32_t>(Type::text));
    set_word(array, array.size() - word_bytes, null_size);
  }

  std::vector<std::string> values_;
  std::size_t arrays_ = 0;
  std::uint32_t rows_ = 0;
};

/// One row of a result, read from left to right. It throws Damaged on a value that is not what it expects.
class Row {
 public:
  Row(const pg_result& result, int index) : result_(result), index_(index) {}

  void operator()(auto&... fields) { (get(fields), ...); }

  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

 private:
  [[nodiscard]] bool next_is_null() const;
  std::string_view take();
  std::string_view take(std::size_t size);

  void get(std::uint64_t& number);
  void get(bool& flag) { flag = take(1)[0] != 0; }
  void get(std::string& text) { text = take(); }
  void get(model::Name& name) { name.assign(take()); }
  void get(model::RequestHash& hash) { take(hash.size()).copy(hash.data(), hash.size()); }
  void get(model::EventType& type);
  void get(model::HookType& type);
  void get(model::HookQueue& queue);
  void get(protocol::ErrorCode& code);
  void get(std::vector<model::BodyId>& bodies);
  void get(std::vector<model::Reaction>& reactions);

  template <class T>
  void get(std::optional<T>& value) {
    if (!next_is_null()) return get(value.emplace());
    value.reset();
    ++column_;
  }

  const pg_result& result_;
  int index_;
  int column_ = 0;
};

}  // namespace bida::store::postgres
