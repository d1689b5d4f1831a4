#include "client/core/ids.hpp"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <charconv>
#include <vector>

#include "bida/types.hpp"
#include "protocol/json.hpp"
#include "protocol/names.hpp"

namespace bida {
namespace {

/// The lowest `digits` hexadecimal digits of `value`.
std::string low_hex(std::uint64_t value, std::size_t digits) {
  constexpr std::string_view alphabet = "0123456789abcdef";
  std::string out(digits, '0');
  for (std::size_t i = 0; i < digits; ++i) out[digits - 1 - i] = alphabet[(value >> (4 * i)) & 0xFU];
  return out;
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

/// A JWT's times are seconds, and may have a fraction.
std::optional<std::int64_t> expiry_ms(const protocol::Json& exp) {
  if (!exp.is_number()) return std::nullopt;
  const std::string text = exp.dump();
  double seconds = 0;
  std::from_chars(text.data(), text.data() + text.size(), seconds);
  return static_cast<std::int64_t>(std::clamp(seconds * 1000, 0.0, static_cast<double>(protocol::max_integer)));
}

}  // namespace

// Servers remember these ids for ever, so this formula never changes.
std::string reply_id(const Message& message, std::string_view part) {
  const std::string name = message.from + '\0' + message.id + '\0' + std::string(part);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  EVP_Digest(name.data(), name.size(), digest.data(), nullptr, EVP_sha256(), nullptr);
  std::string id = "re-";
  for (std::size_t i = 0; i < digest.size() / 2; ++i) id += low_hex(digest[i], 2);
  return id;
}

namespace client {

std::string IdMaker::next(std::int64_t wall_ms, const Random& random) {
  constexpr unsigned counter_bits = 12;
  constexpr std::uint64_t variant_bits = 0x8000;
  constexpr std::uint64_t variant_mask = 0x3FFF;
  last_stamp_ = std::max(last_stamp_ + 1, static_cast<std::uint64_t>(wall_ms) << counter_bits);
  const std::uint64_t ms = last_stamp_ >> counter_bits;
  const std::uint64_t random_bits = random();
  return low_hex(ms >> 16U, 8) + '-' + low_hex(ms, 4) + "-7" + low_hex(last_stamp_, 3) + '-' +
         low_hex(variant_bits | ((random_bits >> 48U) & variant_mask), 4) + '-' + low_hex(random_bits, 12);
}

Result<Claims> read_claims(std::string_view token) {
  const Error not_a_jwt{"unauthorized", "the token is not a JWT that names a user; 'bida token USER' makes one"};
  const auto first_dot = token.find('.');
  const auto last_dot = token.rfind('.');
  if (first_dot == last_dot) return not_a_jwt;
  const auto payload = protocol::Json::parse(decode_base64url(token.substr(first_dot + 1, last_dot - first_dot - 1)));
  if (!payload || (*payload)["sub"].is_null()) return not_a_jwt;
  const auto user = protocol::id_from((*payload)["sub"]);
  if (!user && (*payload)["sub"].is_number()) {
    return Error{"unauthorized", "the token's `sub` is a number, but not an integer below 2^53; write it as a string"};
  }
  if (!user) return Error{"unauthorized", "the token's `sub` must be " + std::string(protocol::id_rule)};
  return Claims{
      .user = *user, .expires_ms = expiry_ms((*payload)["exp"]), .admin = (*payload)["role"].string() == "admin"};
}

}  // namespace client
}  // namespace bida
