#include "protocol/json.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "protocol/byte_scan.hpp"

namespace bida::protocol {
namespace {

/// For one byte or for Bytes.
constexpr auto needs_escape = [](auto byte) { return ((byte & ~0x1f) == 0) | (byte == '"') | (byte == '\\'); };

std::size_t plain_length(std::string_view text) {
  std::size_t length = length_without(text, needs_escape);
  while (length < text.size() && needs_escape(text[length]) == 0) ++length;
  return length;
}

void append_escape(Buffer& out, char c) {
  constexpr std::string_view special = "\"\\\n\r\t";
  constexpr std::string_view letters = "\"\\nrt";
  constexpr std::string_view hex = "0123456789abcdef";
  if (const auto found = special.find(c); found != std::string_view::npos) {
    return out.append("\\", letters.substr(found, 1));
  }
  const auto byte = static_cast<unsigned char>(c);
  out.append("\\u00", hex.substr(byte / hex.size(), 1), hex.substr(byte % hex.size(), 1));
}

}  // namespace

std::optional<std::uint64_t> Json::integer() const {
  if (!is_number()) return std::nullopt;
  std::uint64_t value = 0;
  const auto [stop, error] = std::from_chars(text().begin(), text().end(), value);
  if (error != std::errc() || stop != text().end() || value > max_integer) return std::nullopt;
  return value;
}

constinit const Json Json::absent_;

std::size_t Json::depth() const {
  if (!is_array() && !is_object()) return 0;
  std::size_t deepest = 0;
  for (const Json& item : items()) deepest = std::max(deepest, item.depth());
  return deepest + 1;
}

std::string Json::dump(KeyOrder order) const {
  Buffer out;
  dump_to(out, order);
  return std::string(out.view());
}

void Json::dump_to(Buffer& out, KeyOrder order) const {
  if (is_string()) return append_quoted(out, text());
  if (!is_array() && !is_object()) return out.append(is_null() ? "null" : text());
  std::vector<const Json*> ordered;
  ordered.reserve(items().size());
  for (const Json& item : items()) ordered.push_back(&item);
  if (is_object() && order == KeyOrder::sorted) {
    std::stable_sort(ordered.begin(), ordered.end(), [](const Json* a, const Json* b) { return a->key() < b->key(); });
  }
  out.append(std::string_view(is_object() ? "{" : "["));
  for (const Json* item : ordered) {
    if (item != ordered.front()) out.append(",");
    if (is_object()) {
      append_quoted(out, item->key());
      out.append(":");
    }
    item->dump_to(out, order);
  }
  out.append(std::string_view(is_object() ? "}" : "]"));
}

void append_quoted(Buffer& out, std::string_view text) {
  std::size_t plain = plain_length(text);
  out.append("\"", text.substr(0, plain));
  while (plain < text.size()) {
    append_escape(out, text[plain]);
    text.remove_prefix(plain + 1);
    plain = plain_length(text);
    out.append(text.substr(0, plain));
  }
  out.append("\"");
}

void append_quoted(std::string& out, std::string_view text) {
  Buffer quoted;
  append_quoted(quoted, text);
  out += quoted.view();
}

void append_integer(std::string& out, std::uint64_t value) {
  Buffer digits;
  digits.append_decimal(value);
  out += digits.view();
}

ObjectWriter& ObjectWriter::strings(std::string_view key, const std::vector<std::string>& values) {
  begin(key).append("[");
  for (const std::string& value : values) {
    if (&value != values.data()) out_.append(",");
    append_quoted(out_, value);
  }
  out_.append("]");
  return *this;
}

ObjectWriter& ObjectWriter::json(std::string_view key, std::string_view value) {
  begin(key).append(value);
  return *this;
}

ObjectWriter& ObjectWriter::fields(std::string_view written) {
  if (!written.empty()) out_.append(",", written);
  return *this;
}

std::string ObjectWriter::take() {
  if (out_.empty()) return "{}";
  out_.append("}");
  *out_.data() = '{';
  std::string object(out_.view());
  out_.cut(0);
  return object;
}

std::string ObjectWriter::take_fields() {
  std::string written(view_fields());
  out_.cut(0);
  return written;
}

void ArrayWriter::add(std::string_view value) {
  if (count_++ > 0) out_ += ',';
  out_ += value;
}

std::string ArrayWriter::take() {
  out_ += ']';
  count_ = 0;
  return std::exchange(out_, "[");
}

}  // namespace bida::protocol
