#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/http/response.hpp"

namespace bida::server {

/// `*`, or the origin as a browser would send it. Nothing if `text` is neither.
std::optional<std::string> parse_origin(std::string_view text);

/// Which other origins' pages may read the HTTP routes' responses. It guards nothing by itself: the token does.
class Cors {
 public:
  Cors() = default;
  /// Each is a result of parse_origin().
  explicit Cors(std::vector<std::string> origins) : origins_(std::move(origins)) {}

  /// The SDKs need the routes of files as they need the WebSocket, and only a token or a link opens those. So
  /// `of_files` admits any origin, unless some are listed.
  [[nodiscard]] Response preflight(std::string_view origin, bool of_files) const;
  /// For every response, errors and preflights included. `origin` is empty if the request has none.
  void add_headers(std::string_view origin, bool of_files, Response& response) const;

 private:
  [[nodiscard]] bool lists(std::string_view origin) const;
  [[nodiscard]] bool admits_any(bool of_files) const;

  std::vector<std::string> origins_;
};

}  // namespace bida::server
