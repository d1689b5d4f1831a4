#include "protocol/json.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "protocol/append.hpp"

namespace bida::protocol {
namespace {

/// Enough for most frames, so that writing one allocates once.
constexpr std::size_t usual_frame_bytes = 240;

bool needs_escape(char c) {
  return static_cast<unsigned char>(c) < 0x20 || c == '"' || c == '\\';
}

/// How many bytes at the front of `text` need no escape. It tests eight at a time: subtracting a bound from each byte
/// of a word sets a high bit that was clear only if some byte is below that bound.
std::size_t plain_length(std::string_view text) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  constexpr std::uint64_t high_bits = ones * 0x80;
  const auto any_below = [](std::uint64_t word, std::uint64_t bound) {
    return (word - ones * bound) & ~word & high_bits;
  };
  const auto any_escape = [&](std::size_t at) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + at, sizeof word);
    return (any_below(word, ' ') | any_below(word ^ (ones * '"'), 1) | any_below(word ^ (ones * '\\'), 1)) != 0;
  };
  std::size_t length = 0;
  if (text.size() >= sizeof ones) {
    const std::size_t last_word = text.size() - sizeof ones;
    while (length < last_word && !any_escape(length)) length += sizeof ones;
    if (length >= last_word && !any_escape(last_word)) return text.size();
  }
  while (length < text.size() && !needs_escape(text[length])) ++length;
  return length;
}

/// What comes before the next key of an object that is being written.
std::string_view opening_of_key(std::string& object) {
  if (object.size() > 1) return ",\"";
  object.reserve(usual_frame_bytes);
  return "\"";
}

void append_escape(std::string& out, char c) {
  constexpr std::string_view special = "\"\\\n\r\t";
  constexpr std::string_view letters = "\"\\nrt";
  constexpr std::string_view hex = "0123456789abcdef";
  out += '\\';
  if (const auto found = special.find(c); found != std::string_view::npos) {
    out += letters[found];
    return;
  }
  const auto byte = static_cast<unsigned char>(c);
  out += "u00";
  out += hex[byte / hex.size()];
  out += hex[byte % hex.size()];
}

}  // namespace

std::optional<std::uint64_t> Json::integer() const {
  if (!is_number()) return std::nullopt;
  std::uint64_t value = 0;
  const char* end = text_.data() + text_.size();
  const auto [stop, error] = std::from_chars(text_.data(), end, value);
  if (error != std::errc() || stop != end || value > max_integer) return std::nullopt;
  return value;
}

const Json& Json::operator[](std::string_view key) const {
  if (is_object()) {
    for (const Json& item : items_) {
      if (item.key_.size() == key.size() && item.key_ == key) return item;
    }
  }
  static const Json absent;
  return absent;
}

std::size_t Json::depth() const {
  if (!is_array() && !is_object()) return 0;
  std::size_t deepest = 0;
  for (const Json& item : items_) deepest = std::max(deepest, item.depth());
  return deepest + 1;
}

std::string Json::dump(KeyOrder order) const {
  std::string out;
  dump_to(out, order);
  return out;
}

void Json::dump_to(std::string& out, KeyOrder order) const {
  if (is_string()) return append_quoted(out, text_);
  if (!is_array() && !is_object()) {
    out += is_null() ? std::string_view("null") : std::string_view(text_);
    return;
  }
  std::vector<const Json*> items;
  items.reserve(items_.size());
  for (const Json& item : items_) items.push_back(&item);
  if (is_object() && order == KeyOrder::sorted) {
    std::stable_sort(items.begin(), items.end(), [](const Json* a, const Json* b) { return a->key_ < b->key_; });
  }
  out += is_object() ? '{' : '[';
  for (const Json* item : items) {
    if (item != items.front()) out += ',';
    if (is_object()) {
      append_quoted(out, item->key_);
      out += ':';
    }
    item->dump_to(out, order);
  }
  out += is_object() ? '}' : ']';
}

void append_quoted(std::string& out, std::string_view text) {
  std::string_view opening = "\"";
  for (std::size_t plain = plain_length(text); plain < text.size(); plain = plain_length(text)) {
    append_all(out, std::exchange(opening, {}), text.substr(0, plain));
    append_escape(out, text[plain]);
    text.remove_prefix(plain + 1);
  }
  append_all(out, opening, text, "\"");
}

void append_integer(std::string& out, std::uint64_t value) {
  out += std::string_view(Digits(value));
}

void ObjectWriter::begin(std::string_view key) {
  append_all(out_, opening_of_key(out_), key, "\":");
}

ObjectWriter& ObjectWriter::string(std::string_view key, std::string_view value) {
  if (plain_length(value) < value.size()) {
    begin(key);
    append_quoted(out_, value);
  } else {
    append_all(out_, opening_of_key(out_), key, "\":\"", value, "\"");
  }
  return *this;
}

ObjectWriter& ObjectWriter::integer(std::string_view key, std::uint64_t value) {
  return json(key, std::string_view(Digits(value)));
}

ObjectWriter& ObjectWriter::boolean(std::string_view key, bool value) {
  return json(key, value ? "true" : "false");
}

ObjectWriter& ObjectWriter::strings(std::string_view key, const std::vector<std::string>& values) {
  begin(key);
  out_ += '[';
  for (const std::string& value : values) {
    if (&value != values.data()) out_ += ',';
    append_quoted(out_, value);
  }
  out_ += ']';
  return *this;
}

ObjectWriter& ObjectWriter::json(std::string_view key, std::string_view value) {
  append_all(out_, opening_of_key(out_), key, "\":", value);
  return *this;
}

ObjectWriter& ObjectWriter::fields(std::string_view written) {
  if (out_.size() > 1 && !written.empty()) out_ += ',';
  out_ += written;
  return *this;
}

std::string ObjectWriter::take() {
  out_ += '}';
  return std::exchange(out_, "{");
}

std::string ObjectWriter::take_fields() {
  out_.erase(0, 1);
  return std::exchange(out_, "{");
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
