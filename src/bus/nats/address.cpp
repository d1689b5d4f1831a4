#include "bus/nats/address.hpp"

#include <curl/curl.h>

#include <memory>

#include "protocol/error.hpp"

namespace bida::bus {
namespace {

std::string percent_decoded(const std::string& text) {
  const std::unique_ptr<char, void (*)(void*)> decoded(curl_easy_unescape(nullptr, text.c_str(), 0, nullptr),
                                                       curl_free);
  protocol::invariant(decoded != nullptr, "libcurl has memory for a password");
  return decoded.get();
}

}  // namespace

// The last @ ends the credentials, so a password may hold @, / and : unescaped.
NatsAddress parse_nats_url(std::string_view url) {
  NatsAddress address{.tls = url.starts_with("tls://")};
  for (const std::string_view scheme : {"tls://", "nats://"}) {
    if (url.starts_with(scheme)) url.remove_prefix(scheme.size());
  }
  if (const std::size_t at = url.rfind('@'); at != std::string_view::npos) {
    const std::string credentials(url.substr(0, at));
    const std::size_t colon = credentials.find(':');
    address.user = percent_decoded(credentials.substr(0, colon));
    if (colon != std::string::npos) address.password = percent_decoded(credentials.substr(colon + 1));
    url.remove_prefix(at + 1);
  }
  address.host_and_port = url;
  return address;
}

}  // namespace bida::bus
