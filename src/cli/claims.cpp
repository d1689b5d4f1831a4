#include "cli/claims.hpp"

#include "cli/command.hpp"

namespace bida::cli {

Claims require_claims(const std::string& token) {
  const Result<Claims> claims = client::read_claims(token);
  if (!claims) throw CommandError(Exit::unauthorized, claims.error().message);
  return *claims;
}

}  // namespace bida::cli
