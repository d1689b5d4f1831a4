#include "protocol/error.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>

namespace bida::protocol {

std::string_view name_of(ErrorCode code) {
  constexpr std::array names = {"invalid", "too_large",   "forbidden",    "rejected", "not_found",
                                "exists",  "id_conflict", "unknown_type", "conflict", "damaged"};
  return names.at(static_cast<std::size_t>(code) - 1);
}

std::string_view name_of(ByeCode code) {
  constexpr std::array names = {
      "unavailable",          "shutdown",     "ack_timeout", "idle",    "token_expired", "rate_limited",
      "too_many_connections", "unauthorized", "banned",      "revoked", "bad_frame",     "too_large"};
  return names.at(static_cast<std::size_t>(code));
}

bool should_retry(ByeCode code) {
  return code < ByeCode::unauthorized;
}

void fail_invariant(const char* what) {
  std::fprintf(stderr, "bida: internal error, expected that %s\n", what);
  std::abort();
}

}  // namespace bida::protocol
