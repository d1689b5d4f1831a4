#include "client/transport/endpoint.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>

namespace bida::client {
namespace {

constexpr std::string_view socket_path = "/v1/ws";
constexpr std::string_view scheme_end = "://";

Error bad_url(std::string_view cause) {
  return {"invalid", "the server's URL " + std::string(cause) + "; write it like ws://127.0.0.1:7420"};
}

bool is_port(std::string_view text) {
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
  return error == std::errc() && end == text.end() && port != 0;
}

bool is_refused_in_url(char c) {
  return c <= ' ' || c > '~' || c == '?' || c == '#' || c == '@';
}

}  // namespace

Result<Endpoint> parse_endpoint(std::string_view url, const std::filesystem::path& ca_file) {
  const bool secure = url.starts_with("wss://") || url.starts_with("https://");
  if (!secure && !url.starts_with("ws://") && !url.starts_with("http://"))
    return bad_url("does not start with ws:// or wss://");
  if (std::any_of(url.begin(), url.end(), is_refused_in_url)) return bad_url("has more than a host, a port and a path");
  url.remove_prefix(url.find(scheme_end) + scheme_end.size());

  const std::string_view authority = url.substr(0, url.find('/'));
  std::string_view host = authority;
  std::string_view port = secure ? "443" : "80";
  if (const auto colon = host.rfind(':'); colon != std::string_view::npos && !host.ends_with(']')) {
    port = host.substr(colon + 1);
    host = host.substr(0, colon);
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.empty()) return bad_url("has no host");
  if (!is_port(port)) return bad_url("has a port that is not from 1 to 65535");

  std::string target(url.substr(authority.size()));
  if (target.ends_with('/')) target.pop_back();
  if (!target.ends_with(socket_path)) target += socket_path;
  try {
    return Endpoint{std::string(host), std::string(port), std::string(authority), target,
                    secure ? tls::load_trust(ca_file) : nullptr};
  } catch (const std::runtime_error& error) {
    return Error{"invalid", error.what()};
  }
}

std::string path_prefix(const Endpoint& endpoint) {
  return endpoint.target.substr(0, endpoint.target.size() - socket_path.size());
}

std::string http_url(const Endpoint& endpoint) {
  return (endpoint.trust ? "https://" : "http://") + endpoint.authority + path_prefix(endpoint);
}

}  // namespace bida::client
