#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "protocol/frame.hpp"

namespace bida::server {

inline constexpr unsigned no_content = 204;
inline constexpr unsigned not_modified = 304;

struct Response {
  unsigned status = 200;
  std::string body;
  std::string_view media_type = "application/json";
  std::vector<std::pair<std::string_view, std::string>> headers;
  bool for_any_origin = false;  ///< any page may read it, whatever `--allow-origin` says
  std::optional<std::uint64_t> length;  ///< of the whole body, if `body` is only its start
};

unsigned status_of(protocol::ErrorCode code);
Response error_response(const protocol::Error& error, std::string_view id = {});
Response wrong_method(std::string allowed);
/// For token trouble and passing failures.
Response bye_response(const protocol::Bye& bye, std::uint64_t retry_after_seconds = 1);

}  // namespace bida::server
