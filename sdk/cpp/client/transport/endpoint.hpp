#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "bida/result.hpp"
#include "tls/context.hpp"

namespace bida::client {

/// Where a server's WebSocket is.
struct Endpoint {
  std::string host{};  ///< Without the brackets of an IPv6 address.
  std::string port{};
  std::string authority{};  ///< For the Host header.
  std::string target{};     ///< Ends in /v1/ws.
  tls::Context trust{};     ///< Null unless the server speaks TLS.
};

/// Takes "ws://HOST[:PORT][/PATH]" or "wss://", and "http://" or "https://" for the same things because that is what
/// the server prints. For TLS it loads the certificates to trust: those in `ca_file`, or else the system's.
Result<Endpoint> parse_endpoint(std::string_view url, const std::filesystem::path& ca_file = {});

/// The path under which a proxy serves Bida, or nothing: what comes before /v1/.
std::string path_prefix(const Endpoint& endpoint);
/// "http://HOST:PORT" or "https://", with that path.
std::string http_url(const Endpoint& endpoint);

}  // namespace bida::client
