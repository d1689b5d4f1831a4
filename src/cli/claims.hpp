#pragma once

#include <optional>
#include <string>

namespace bida::cli {

/// What a token says about its holder. Only the server can tell whether it is true.
struct Claims {
  std::string user;
  bool admin = false;
};

/// Nothing when `token` is not a JWT that names a user.
std::optional<Claims> read_claims(const std::string& token);

}  // namespace bida::cli
