#include "server/tokens.hpp"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <sodium/utils.h>

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <cstdlib>

namespace bida::server {

using namespace protocol;

namespace {

constexpr std::string_view audience = "bida";
constexpr std::uint64_t ms_per_second = 1000;
/// How far the clock of the app's back end may be ahead of this server's.
constexpr std::uint64_t clock_leeway_ms = 60 * ms_per_second;
constexpr int base64url = sodium_base64_VARIANT_URLSAFE_NO_PADDING;

Bye unauthorized(const std::string& problem) {
  return {ByeCode::unauthorized, "the token " + problem};
}

const unsigned char* token_bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string encode_part(std::string_view bytes) {
  std::string text(sodium_base64_encoded_len(bytes.size(), base64url), '\0');
  sodium_bin2base64(text.data(), text.size(), token_bytes(bytes), bytes.size(), base64url);
  text.pop_back();  // the terminating NUL
  return text;
}

/// A token's header or claims. Nothing unless it is a JSON object.
std::optional<Json> decode_part(std::string_view text) {
  std::string bytes(text.size(), '\0');
  std::size_t size = 0;
  if (sodium_base642bin(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), text.data(), text.size(), "=",
                        &size, nullptr, base64url) != 0) {
    return std::nullopt;
  }
  bytes.resize(size);
  std::optional<Json> part = Json::parse(bytes);
  return part && part->is_object() ? part : std::nullopt;
}

/// Null for an algorithm that is not keyed with a shared secret.
const EVP_MD* digest_of(std::string_view algorithm) {
  if (algorithm == "HS256") return EVP_sha256();
  if (algorithm == "HS384") return EVP_sha384();
  if (algorithm == "HS512") return EVP_sha512();
  return nullptr;
}

std::string hmac_of(std::string_view text, const EVP_MD* digest, const std::string& secret) {
  std::array<char, EVP_MAX_MD_SIZE> mac{};
  unsigned size = 0;
  const bool made = HMAC(digest, secret.data(), static_cast<int>(secret.size()), token_bytes(text), text.size(),
                         reinterpret_cast<unsigned char*>(mac.data()), &size) != nullptr;
  invariant(made, "OpenSSL has HMAC");
  return {mac.data(), size};
}

/// Of several claims with one name the last counts (RFC 7519, section 4).
Json claim(const Json& claims, std::string_view name) {
  const auto all = claims.items();
  const auto last = std::find_if(all.rbegin(), all.rend(), [&](const Json& one) { return one.key() == name; });
  return last == all.rend() ? Json() : *last;
}

/// Seconds, which some libraries write with a fraction.
std::optional<std::uint64_t> claimed_ms(const Json& seconds) {
  if (!seconds.is_number()) return std::nullopt;
  const double ms = std::strtod(seconds.dump().c_str(), nullptr) * ms_per_second;
  return static_cast<std::uint64_t>(std::clamp(ms, 0.0, static_cast<double>(max_integer)));
}

bool is_for_us(const Json& aud) {
  const auto ours = [](const Json& name) { return name.string() == audience; };
  return ours(aud) || (aud.is_array() && std::any_of(aud.items().begin(), aud.items().end(), ours));
}

/// A token that is in use cannot have been issued later than now. An `iat` far ahead, such as one in milliseconds,
/// counts as none: believing it would put the token beyond any revocation.
std::optional<std::uint64_t> issue_time(const Json& iat, std::uint64_t unix_ms) {
  const auto claimed = claimed_ms(iat);
  if (!claimed || *claimed > unix_ms + clock_leeway_ms) return std::nullopt;
  return std::min(*claimed, unix_ms);
}

Result<delivery::Grant, Bye> grant_of(const Json& claims, std::uint64_t unix_ms) {
  if (!is_for_us(claim(claims, "aud"))) return unauthorized(R"(needs "aud": "bida")");
  const Json sub = claim(claims, "sub");
  auto user = id_from(sub);
  if (!user && sub.is_number()) {
    return unauthorized("has a `sub` that is a number, but no whole one below 2^53; write it as a string");
  }
  if (!user) return unauthorized("needs a `sub` of " + std::string(id_rule));
  const auto expires = claimed_ms(claim(claims, "exp"));
  if (!expires) return unauthorized("needs `exp`, as a number of Unix seconds");
  if (const Json nbf = claim(claims, "nbf"); !nbf.is_null()) {
    const auto valid_from = claimed_ms(nbf);
    if (!valid_from) return unauthorized("has an `nbf` that is not a number of Unix seconds");
    if (*valid_from > unix_ms + clock_leeway_ms) {
      return unauthorized("is not valid yet: its `nbf` is over a minute ahead of this server's clock");
    }
  }
  if (*expires <= unix_ms) return Bye{ByeCode::token_expired, "the token has expired; get a new one"};
  const Json role = claim(claims, "role");
  return delivery::Grant{{std::move(*user), role.string() == "admin", issue_time(claim(claims, "iat"), unix_ms),
                          role.string() == "support"},
                         *expires};
}

}  // namespace

std::uint32_t fingerprint_of(const std::string& secret) {
  return boost::endian::load_big_u32(token_bytes(hmac_of("bida cluster", EVP_sha256(), secret)));
}

std::string Tokens::make(const model::Caller& caller, std::uint64_t issued_unix_ms,
                         std::uint64_t expires_unix_ms) const {
  ObjectWriter claims;
  claims.string("sub", caller.user).string("aud", audience).integer("iat", issued_unix_ms / ms_per_second);
  claims.integer("exp", (expires_unix_ms + ms_per_second - 1) / ms_per_second);
  if (caller.is_staff()) claims.string("role", caller.admin ? "admin" : "support");
  const std::string claims_json = claims.take();
  if (!Json::parse(claims_json)) throw std::invalid_argument("a user id must be " + std::string(id_rule));
  const std::string signed_text = encode_part(R"({"alg":"HS256","typ":"JWT"})") + "." + encode_part(claims_json);
  return signed_text + "." + encode_part(hmac_of(signed_text, EVP_sha256(), secret_));
}

Tokens Tokens::for_links_to(std::string_view file) const {
  const auto derived = [&](const std::string& secret) {
    return hmac_of(joined("bida link ", file), EVP_sha256(), secret);
  };
  std::vector<std::string> previous(previous_.size());
  std::ranges::transform(previous_, previous.begin(), derived);
  return Tokens(derived(secret_), std::move(previous));
}

Result<delivery::Grant, Bye> Tokens::check(std::string_view token, std::uint64_t unix_ms) const {
  if (std::ranges::count(token, '.') != 2) return unauthorized("is not a JWT: it must be three parts joined by dots");
  const std::size_t header_end = token.find('.');
  const std::string_view signed_text = token.substr(0, token.rfind('.'));
  const std::string_view signature = token.substr(signed_text.size() + 1);
  const std::optional<Json> header = decode_part(token.substr(0, header_end));
  if (!header) return unauthorized("is not a JWT: its header is not a JSON object in base64url");
  const EVP_MD* digest = digest_of(claim(*header, "alg").string());
  if (digest == nullptr) return unauthorized("must be signed with HS256, HS384 or HS512, and its `alg` is another");

  const auto signed_with = [&](const std::string& secret) {
    const std::string right = encode_part(hmac_of(signed_text, digest, secret));
    return right.size() == signature.size() && CRYPTO_memcmp(right.data(), signature.data(), right.size()) == 0;
  };
  const bool by_current_secret = signed_with(secret_);
  if (!by_current_secret && std::ranges::none_of(previous_, signed_with)) {
    return unauthorized("is not signed by this server's secret");
  }
  const std::optional<Json> claims = decode_part(signed_text.substr(header_end + 1));
  if (!claims) return unauthorized("is not a JWT: its claims are not a JSON object in base64url");
  auto grant = grant_of(*claims, unix_ms);
  if (grant && !by_current_secret && on_previous_) on_previous_();
  return grant;
}

}  // namespace bida::server
