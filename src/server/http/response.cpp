#include "server/http/response.hpp"

namespace bida::server {

using namespace protocol;

unsigned status_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid:
      return 400;
    case ErrorCode::forbidden:
    case ErrorCode::rejected:
      return 403;
    case ErrorCode::not_found:
    case ErrorCode::unknown_type:
      return 404;
    case ErrorCode::exists:
    case ErrorCode::id_conflict:
    case ErrorCode::conflict:
      return 409;
    case ErrorCode::too_large:
      return 413;
    case ErrorCode::damaged:
      return 500;
  }
  return 400;
}

Response error_response(const Error& error, std::string_view id) {
  return {status_of(error.code), error_frame(id, error)};
}

Response wrong_method(std::string allowed) {
  Response response = error_response({ErrorCode::invalid, "this route takes " + allowed});
  response.status = 405;
  response.headers.emplace_back("Allow", std::move(allowed));
  return response;
}

Response bye_response(const Bye& bye, std::uint64_t retry_after_seconds) {
  if (bye.code == ByeCode::token_expired || !should_retry(bye.code)) {
    return {.status = 401, .body = bye_frame(bye), .headers = {{"WWW-Authenticate", "Bearer"}}};
  }
  const bool over_own_share = bye.code == ByeCode::rate_limited || bye.code == ByeCode::too_many_connections;
  return {.status = over_own_share ? 429U : 503U,
          .body = bye_frame(bye),
          .headers = {{"Retry-After", std::to_string(retry_after_seconds)}}};
}

}  // namespace bida::server
