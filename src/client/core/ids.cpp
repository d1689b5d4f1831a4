#include "client/core/ids.hpp"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <vector>

#include "bida/types.hpp"
#include "protocol/json.hpp"
#include "protocol/names.hpp"

namespace bida {
namespace {

void append_hex(std::string& out, std::uint64_t value, unsigned digits) {
  constexpr std::string_view alphabet = "0123456789abcdef";
  while (digits-- > 0) out += alphabet[(value >> (4 * digits)) & 0xFU];
}

std::string decode_base64url(std::string_view text) {
  std::vector<unsigned char> padded(text.begin(), text.end());
  std::replace(padded.begin(), padded.end(), '-', '+');
  std::replace(padded.begin(), padded.end(), '_', '/');
  padded.resize((text.size() + 3) / 4 * 4, '=');
  std::vector<unsigned char> bytes(padded.size());
  if (text.empty() || EVP_DecodeBlock(bytes.data(), padded.data(), static_cast<int>(padded.size())) < 0) return {};
  bytes.resize(text.size() * 3 / 4);
  return {bytes.begin(), bytes.end()};
}

}  // namespace

// Servers remember these ids for ever, so this formula never changes.
std::string reply_id(const Message& message, std::string_view part) {
  const std::string name = message.from + '\0' + message.id + '\0' + std::string(part);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  EVP_Digest(name.data(), name.size(), digest.data(), nullptr, EVP_sha256(), nullptr);
  std::string id = "re-";
  for (std::size_t i = 0; i < digest.size() / 2; ++i) append_hex(id, digest[i], 2);
  return id;
}

namespace client {

std::string IdMaker::next(std::int64_t wall_ms, const Random& random) {
  constexpr unsigned counter_bits = 12;
  constexpr std::uint64_t variant_bits = 0x8000;
  constexpr std::uint64_t variant_mask = 0x3FFF;
  last_stamp_ = std::max(last_stamp_ + 1, static_cast<std::uint64_t>(wall_ms) << counter_bits);
  const std::uint64_t ms = last_stamp_ >> counter_bits;
  const std::uint64_t chance = random();

  std::string id;
  append_hex(id, ms >> 16U, 8);
  append_hex(id += '-', ms, 4);
  append_hex(id += "-7", last_stamp_, 3);
  append_hex(id += '-', variant_bits | ((chance >> 48U) & variant_mask), 4);
  append_hex(id += '-', chance, 12);
  return id;
}

std::optional<Claims> read_claims(std::string_view token) {
  constexpr std::int64_t ms_per_second = 1000;
  const auto first_dot = token.find('.');
  const auto last_dot = token.rfind('.');
  if (first_dot == last_dot) return std::nullopt;
  const auto payload = protocol::Json::parse(decode_base64url(token.substr(first_dot + 1, last_dot - first_dot - 1)));
  const auto user = payload ? protocol::id_from((*payload)["sub"]) : std::nullopt;
  if (!user) return std::nullopt;

  Claims claims{.user = *user};
  if (const auto exp = (*payload)["exp"].integer()) claims.expires_ms = static_cast<std::int64_t>(*exp) * ms_per_second;
  return claims;
}

}  // namespace client
}  // namespace bida
