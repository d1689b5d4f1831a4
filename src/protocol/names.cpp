#include "protocol/names.hpp"

#include "protocol/json.hpp"
#include "protocol/limits.hpp"

namespace bida::protocol {
namespace {

constexpr std::string_view direct_prefix = "user:";
constexpr std::string_view group_prefix = "group:";

}  // namespace

bool has_control_character(std::string_view text) {
  unsigned char before = 0;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool c1 = before == 0xc2 && byte <= 0x9f;
    if (byte < 0x20 || byte == 0x7f || c1) return true;
    before = byte;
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
  constexpr std::string_view shape = "xxxxxxxx-xxxx-7xxx-xxxx-xxxxxxxxxxxx";
  if (id.size() != shape.size()) return false;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const bool hex = (id[i] >= '0' && id[i] <= '9') || (id[i] >= 'a' && id[i] <= 'f');
    if (shape[i] == 'x' ? !hex : id[i] != shape[i]) return false;
  }
  return true;
}

std::optional<ChatName> ChatName::parse(std::string_view name) {
  const bool group = name.starts_with(group_prefix);
  if (!group && !name.starts_with(direct_prefix)) return std::nullopt;
  name.remove_prefix(group ? group_prefix.size() : direct_prefix.size());
  if (!is_valid_id(name)) return std::nullopt;
  return ChatName{group ? Kind::group : Kind::direct, std::string(name)};
}

std::string ChatName::str() const {
  return std::string(is_group() ? group_prefix : direct_prefix).append(id);
}

std::string Cursor::to_json() const {
  return ObjectWriter().integer("pos", pos).integer("at", at).take();
}

}  // namespace bida::protocol
