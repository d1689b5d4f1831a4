#pragma once

#include <string>
#include <string_view>

#include "bida/result.hpp"

namespace bida::client {

/// Where a server's WebSocket is.
struct Endpoint {
  std::string host{};  ///< Without the brackets of an IPv6 address.
  std::string port{};
  std::string authority{};  ///< For the Host header.
  std::string target{};     ///< Ends in /v1/ws.
};

/// Takes "ws://HOST[:PORT][/PATH]", and "http://" for the same thing because that is what the server prints.
Result<Endpoint> parse_endpoint(std::string_view url);

}  // namespace bida::client
