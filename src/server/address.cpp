#include "server/address.hpp"

#include <arpa/inet.h>

#include <charconv>

namespace bida::server {

std::optional<Address> Address::parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::string_view host = text.substr(0, colon);
  const bool v6 = host.starts_with('[') && host.ends_with(']');
  Address address;
  if (host != "localhost") address.ip = v6 ? host.substr(1, host.size() - 2) : host;
  const auto [stop, error] = std::from_chars(text.begin() + colon + 1, text.end(), address.port);
  in6_addr bytes{};
  const bool valid =
      error == std::errc() && stop == text.end() && inet_pton(v6 ? AF_INET6 : AF_INET, address.ip.c_str(), &bytes) == 1;
  return valid ? std::optional(address) : std::nullopt;
}

bool Address::is_loopback() const {
  return ip.starts_with("127.") || ip == "::1";
}

std::string Address::str() const {
  return (ip.find(':') == std::string::npos ? ip : "[" + ip + "]") + ":" + std::to_string(port);
}

bool is_loopback_host(std::string_view host) {
  auto address = Address::parse(host);
  if (!address) address = Address::parse(std::string(host) + ":80");
  return address && address->is_loopback();
}

}  // namespace bida::server
