#include "cli/claims.hpp"

#include <jwt.h>

#include <cerrno>
#include <memory>
#include <string_view>

namespace bida::cli {

std::optional<Claims> read_claims(const std::string& token) {
  jwt_t* decoded = nullptr;
  if (jwt_decode(&decoded, token.c_str(), nullptr, 0) != 0) return std::nullopt;
  const std::unique_ptr<jwt_t, decltype(&jwt_free)> jwt(decoded, jwt_free);

  const char* role = jwt_get_grant(jwt.get(), "role");
  const bool admin = role != nullptr && std::string_view(role) == "admin";
  if (const char* user = jwt_get_grant(jwt.get(), "sub")) return Claims{user, admin};
  errno = 0;
  const long number = jwt_get_grant_int(jwt.get(), "sub");
  if (errno != 0) return std::nullopt;
  return Claims{std::to_string(number), admin};
}

}  // namespace bida::cli
