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

  [[nodiscard]] Response preflight(std::string_view origin) const;
  /// For every response, errors and preflights included. `origin` is empty if the request has none.
  void add_headers(std::string_view origin, Response& response) const;

 private:
  [[nodiscard]] bool lists(std::string_view origin) const;

  std::vector<std::string> origins_;
};

}  // namespace bida::server
