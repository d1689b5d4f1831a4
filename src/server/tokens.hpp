#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "delivery/host.hpp"

namespace bida::server {

inline constexpr std::size_t min_secret_bytes = 32;

/// Makes and checks JWTs signed with HS256. Any thread may use it.
class Tokens {
 public:
  explicit Tokens(std::string secret) : secret_(std::move(secret)) {}

  [[nodiscard]] std::string make(const model::Caller& caller, std::uint64_t expires_unix_ms) const;
  /// A refusal says what is wrong with the token, and repeats none of it.
  [[nodiscard]] protocol::Result<delivery::Grant, protocol::Bye> check(std::string_view token,
                                                                       std::uint64_t unix_ms) const;

 private:
  std::string secret_;
};

}  // namespace bida::server
