#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace bida::hooks {

/// Each of these takes a socket.
inline constexpr std::size_t max_webhooks_under_way = 32;
inline constexpr std::size_t max_checks_under_way = 128;

/// How the app's back end is called. The URLs may hold credentials, and never go to a log.
struct Settings {
  std::string webhook_url;        ///< empty for no webhooks
  std::string check_url;          ///< empty for no checks
  std::vector<std::string> keys;  ///< the secrets, decoded; a call is signed with each
  std::string ca_file;            ///< empty for the system's certificates
  std::chrono::milliseconds push_after = std::chrono::seconds(30);
  std::chrono::milliseconds webhook_retention = std::chrono::days(3);
  std::chrono::milliseconds webhook_timeout = std::chrono::seconds(15);
  std::chrono::milliseconds check_timeout = std::chrono::seconds(2);
  bool outage_allows = false;  ///< a request whose check fails goes on

  /// The file descriptors to keep free: looking up a name, or trying IPv4 beside IPv6, takes a second one.
  [[nodiscard]] std::size_t descriptors() const {
    return 2 * ((webhook_url.empty() ? 0 : max_webhooks_under_way) + (check_url.empty() ? 0 : max_checks_under_way));
  }
};

}  // namespace bida::hooks
