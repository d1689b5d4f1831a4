#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "bida/result.hpp"
#include "client/core/time.hpp"

namespace bida::client {

/// Makes UUIDv7s that ascend even within a millisecond, which spares the server a look-up for each.
class IdMaker {
 public:
  std::string next(std::int64_t wall_ms, const Random& random);

 private:
  std::uint64_t last_stamp_ = 0;  // Milliseconds, then a 12-bit counter.
};

/// What a token says of itself. Only the server can check the signature.
struct Claims {
  std::string user{};
  std::optional<std::int64_t> expires_ms{};
  bool admin = false;
};

/// Fails with `unauthorized` if `token` is not a JWT that names a user.
Result<Claims> read_claims(std::string_view token);

}  // namespace bida::client
