#include "server/http/cors.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace bida::server {
namespace {

constexpr std::string_view any_origin = "*";
constexpr std::string_view after_scheme = "://";
constexpr std::string_view exposed_headers = "Retry-After, WWW-Authenticate";
constexpr std::string_view exposed_file_headers =
    ", Location, Upload-Offset, Upload-Length, Upload-Metadata, Upload-Expires, Tus-Resumable, Tus-Version, "
    "Tus-Extension, Tus-Max-Size, Bida-Sha256, Content-Range, Content-Disposition, Accept-Ranges, ETag";

bool is_made_of(std::string_view text, std::string_view marks) {
  const auto fits = [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || marks.find(c) != std::string_view::npos;
  };
  return !text.empty() && std::all_of(text.begin(), text.end(), fits);
}

/// ":PORT", or nothing at all for the scheme's own port, which browsers leave out.
std::optional<std::string> port_suffix(std::string_view scheme, std::string_view digits) {
  std::uint16_t port = 0;
  const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), port);
  if (error != std::errc() || stop != digits.end()) return std::nullopt;
  const bool usual = (scheme == "http" && port == 80) || (scheme == "https" && port == 443);
  return usual ? "" : ":" + std::to_string(port);
}

}  // namespace

std::optional<std::string> parse_origin(std::string_view text) {
  if (text == any_origin) return std::string(text);
  if (text.ends_with('/')) text.remove_suffix(1);
  std::string lowered(text);
  for (char& c : lowered) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const std::size_t scheme_bytes = lowered.find(after_scheme);
  if (scheme_bytes == std::string::npos) return std::nullopt;
  const std::string scheme = lowered.substr(0, scheme_bytes);
  std::string host = lowered.substr(scheme_bytes + after_scheme.size());

  std::optional<std::string> port = "";
  if (const std::size_t colon = host.rfind(':'); colon != std::string::npos && !host.ends_with(']')) {
    port = port_suffix(scheme, std::string_view(host).substr(colon + 1));
    host.resize(colon);
  }
  const bool v6 = host.starts_with('[') && host.ends_with(']');
  const bool valid_host = v6 ? is_made_of(host.substr(1, host.size() - 2), ":") : is_made_of(host, "-._");
  if (!is_made_of(scheme, "+-.") || !valid_host || !port) return std::nullopt;
  return scheme + std::string(after_scheme) + host + *port;
}

bool Cors::lists(std::string_view origin) const {
  return std::find(origins_.begin(), origins_.end(), origin) != origins_.end();
}

bool Cors::admits_any(bool of_files) const {
  return lists(any_origin) || (of_files && origins_.empty());
}

Response Cors::preflight(std::string_view origin, bool of_files) const {
  if (!admits_any(of_files) && !lists(origin)) {
    return error_response({protocol::ErrorCode::forbidden, "this origin is not in the server's --allow-origin"});
  }
  // `*` lets a page add headers of its own, for tracing say, and never stands for Authorization.
  return {.status = no_content,
          .headers = {{"Access-Control-Allow-Methods", of_files ? "GET, HEAD, POST, PATCH, DELETE" : "GET, HEAD, POST"},
                      {"Access-Control-Allow-Headers", "Authorization, Content-Type, *"},
                      {"Access-Control-Max-Age", "7200"}}};
}

void Cors::add_headers(std::string_view origin, bool of_files, Response& response) const {
  if (response.for_any_origin) {
    response.headers.emplace_back("Access-Control-Allow-Origin", any_origin);
    response.headers.emplace_back("Cross-Origin-Resource-Policy", "cross-origin");
    return;
  }
  const bool any = admits_any(of_files);
  if (!any && origins_.empty()) return;
  if (!any) response.headers.emplace_back("Vary", "Origin");
  if (!any && !lists(origin)) return;
  response.headers.emplace_back("Access-Control-Allow-Origin", any ? any_origin : origin);
  response.headers.emplace_back("Access-Control-Expose-Headers", std::string(exposed_headers).append(of_files ? exposed_file_headers : ""));
}

}  // namespace bida::server
