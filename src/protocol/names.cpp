#include "protocol/names.hpp"

#include <boost/locale/utf.hpp>

#include "protocol/byte_scan.hpp"
#include "protocol/json.hpp"
#include "protocol/limits.hpp"

namespace bida::protocol {

bool is_utf8(std::string_view text) {
  namespace utf = boost::locale::utf;
  for (const char* next = text.data(); next != text.end();) {
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, text.end()))) return false;
  }
  return true;
}

bool has_control_character(std::string_view text) {
  const auto not_printable_ascii = [](Bytes bytes) { return (bytes < ' ') | (bytes > '~'); };
  for (std::size_t i = length_without(text, not_printable_ascii); i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte >= ' ' && byte <= '~') continue;
    const bool c1 = byte <= 0x9f && i > 0 && text[i - 1] == '\xc2';
    if (byte <= 0x7f || c1) return true;
  }
  return false;
}

bool is_valid_id(std::string_view id) {
  return !id.empty() && id.size() <= Limits().id_bytes && !has_control_character(id);
}

std::optional<std::string> id_from(const Json& value) {
  if (is_valid_id(value.string())) return std::string(value.string());
  if (!value.is_number()) return std::nullopt;
  std::string decimal = value.dump();
  const auto magnitude = Json::parse(std::string_view(decimal).substr(decimal.starts_with('-') ? 1 : 0));
  if (!magnitude || !magnitude->integer()) return std::nullopt;
  return decimal;
}

bool is_uuid_v7(std::string_view id) {
  // xxxxxxxx-xxxx-7xxx-xxxx-xxxxxxxxxxxx
  constexpr std::size_t length = 36;
  constexpr unsigned char hex_digits = 32;
  if (id.size() != length || id[8] != '-' || id[13] != '-' || id[14] != '7' || id[18] != '-' || id[23] != '-') {
    return false;
  }
  unsigned char count = 0;
  for (std::size_t i = 0; i < length; ++i) {
    const bool digit = static_cast<unsigned char>(id[i] - '0') <= 9;
    const bool letter = static_cast<unsigned char>(id[i] - 'a') <= 'f' - 'a';
    count += static_cast<unsigned char>(static_cast<int>(digit) | static_cast<int>(letter));
  }
  return count == hex_digits;
}

std::optional<ChatName> ChatName::parse(std::string_view name) {
  const bool group = name.starts_with(group_prefix);
  if (!group && !name.starts_with(direct_prefix)) return std::nullopt;
  name.remove_prefix(group ? group_prefix.size() : direct_prefix.size());
  if (!is_valid_id(name)) return std::nullopt;
  return ChatName{group ? Kind::group : Kind::direct, std::string(name)};
}

std::string ChatName::str() const {
  return joined(is_group() ? group_prefix : direct_prefix, id);
}

std::string Cursor::to_json() const {
  return ObjectWriter().integer("pos", pos).integer("at", at).take();
}

}  // namespace bida::protocol
