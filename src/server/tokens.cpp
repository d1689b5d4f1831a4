#include "server/tokens.hpp"

#include <jwt.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace bida::server {

using namespace protocol;

namespace {

using Jwt = std::unique_ptr<jwt_t, decltype(&jwt_free)>;
using JwtText = std::unique_ptr<char, decltype(&std::free)>;

constexpr std::string_view audience = "bida";
constexpr std::uint64_t ms_per_second = 1000;

Bye unauthorized(const std::string& problem) {
  return {ByeCode::unauthorized, "the token " + problem};
}

/// Seconds, which some libraries write with a fraction.
std::optional<std::uint64_t> claimed_ms(const Json& claim) {
  if (!claim.is_number()) return std::nullopt;
  const double ms = std::strtod(claim.dump().c_str(), nullptr) * ms_per_second;
  return static_cast<std::uint64_t>(std::clamp(ms, 0.0, static_cast<double>(max_integer)));
}

bool is_for_us(const Json& aud) {
  const auto ours = [](const Json& name) { return name.string() == audience; };
  return ours(aud) || (aud.is_array() && std::any_of(aud.items().begin(), aud.items().end(), ours));
}

/// The claims of a token that has our signature.
std::optional<Json> signed_claims(const std::string& token, const std::string& secret) {
  jwt_t* decoded = nullptr;
  const auto* key = reinterpret_cast<const unsigned char*>(secret.data());
  if (has_control_character(token) || jwt_decode(&decoded, token.c_str(), key, static_cast<int>(secret.size())) != 0) {
    return std::nullopt;
  }
  const Jwt jwt(decoded, jwt_free);
  const JwtText claims(jwt_get_grants_json(jwt.get(), nullptr), std::free);
  if (jwt_get_alg(jwt.get()) != JWT_ALG_HS256 || !claims) return std::nullopt;
  return Json::parse(claims.get());
}

}  // namespace

std::string Tokens::make(const model::Caller& caller, std::uint64_t expires_unix_ms) const {
  ObjectWriter claims;
  claims.string("sub", caller.user).string("aud", audience);
  claims.integer("exp", (expires_unix_ms + ms_per_second - 1) / ms_per_second);
  if (caller.admin) claims.string("role", "admin");

  jwt_t* made = nullptr;
  if (jwt_new(&made) != 0) throw std::bad_alloc();
  const Jwt jwt(made, jwt_free);
  const auto* key = reinterpret_cast<const unsigned char*>(secret_.data());
  if (jwt_add_grants_json(jwt.get(), claims.take().c_str()) != 0) {
    throw std::invalid_argument("a user id must be " + std::string(id_rule));
  }
  invariant(jwt_set_alg(jwt.get(), JWT_ALG_HS256, key, static_cast<int>(secret_.size())) == 0, "HS256 takes any key");
  const JwtText text(jwt_encode_str(jwt.get()), std::free);
  if (!text) throw std::bad_alloc();
  return text.get();
}

Result<delivery::Grant, Bye> Tokens::check(std::string_view token, std::uint64_t unix_ms) const {
  const std::string text(token);
  std::optional<Json> claims = signed_claims(text, secret_);
  const bool by_current_secret = claims.has_value();
  for (auto secret = previous_.begin(); !claims && secret != previous_.end(); ++secret) {
    claims = signed_claims(text, *secret);
  }
  if (!claims) return unauthorized("is not a JWT signed with HS256 by this server's secret");
  if (!is_for_us((*claims)["aud"])) return unauthorized(R"(needs "aud": "bida")");
  auto user = id_from((*claims)["sub"]);
  if (!user) return unauthorized("needs a `sub` of " + std::string(id_rule));
  const auto expires = claimed_ms((*claims)["exp"]);
  if (!expires) return unauthorized("needs `exp`, in Unix seconds");
  if (const Json& nbf = (*claims)["nbf"]; !nbf.is_null() && claimed_ms(nbf).value_or(max_integer) > unix_ms) {
    return unauthorized("is not valid yet: see its `nbf`");
  }
  if (*expires <= unix_ms) return Bye{ByeCode::token_expired, "the token has expired; get a new one"};
  if (!by_current_secret && on_previous_) on_previous_();
  return delivery::Grant{{std::move(*user), (*claims)["role"].string() == "admin"}, *expires};
}

}  // namespace bida::server
