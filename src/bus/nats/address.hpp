#pragma once

#include <string>
#include <string_view>

namespace bida::bus {

/// The parts of `[nats:// or tls://][USER[:PASSWORD]@]HOST[:PORT]`.
struct NatsAddress {
  bool tls = false;
  std::string user;  ///< without a password it is a token
  std::string password;
  std::string host_and_port;
};

/// Decodes the % escapes in the user and the password. Whether the host and port are valid shows on connecting.
NatsAddress parse_nats_url(std::string_view url);

}  // namespace bida::bus
