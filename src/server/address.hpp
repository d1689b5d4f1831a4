#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bida::server {

/// An IP address and a port.
struct Address {
  std::string ip = "127.0.0.1";
  std::uint16_t port = 7420;

  /// Reads `127.0.0.1:7420`, `[::1]:7420` or `localhost:7420`. No other name is looked up.
  static std::optional<Address> parse(std::string_view text);
  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] std::string str() const;
};

/// Whether a Host header, with or without a port, names this machine.
bool is_loopback_host(std::string_view host);

}  // namespace bida::server
