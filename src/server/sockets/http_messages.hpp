#pragma once

// Between Beast's messages and ours. Inline, since each translation unit with Beast in it takes long to compile.

#include <algorithm>
#include <array>
#include <boost/beast/http/error.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/websocket/rfc6455.hpp>
#include <optional>

#include "server/files/transfer.hpp"
#include "server/http/routes.hpp"
#include "server/sockets/websocket_peer.hpp"

namespace bida::server {

namespace http = boost::beast::http;

using HttpParser = http::request_parser<HttpRequest::body_type>;
using HttpResponse = http::response<http::string_body>;

inline constexpr std::uint32_t max_header_bytes = 32 * protocol::kib;
inline constexpr std::array proxy_headers = {"Forwarded", "Via", "X-Forwarded-For", "X-Real-IP"};

inline constexpr std::string_view continue_response = "HTTP/1.1 100 Continue\r\n\r\n";

inline bool expects_continue(const HttpRequest& request) {
  return boost::beast::iequals(request[http::field::expect], "100-continue");
}

inline RequestHead head_of(const HttpParser::value_type& request, bool tls) {
  return in_origin_form(
      {.method = request.method_string(),
       .target = request.target(),
       .host = request[http::field::host],
       .origin = request[http::field::origin],
       .upgrade = boost::beast::websocket::is_upgrade(request),
       .preflight =
           request.method() == http::verb::options && request.count(http::field::access_control_request_method) > 0,
       .tls = tls,
       .forwarded = std::ranges::any_of(proxy_headers, [&](auto name) { return request.count(name) > 0; }),
       .if_none_match = request[http::field::if_none_match]});
}

/// It refers to `parser`, whose head must have been read.
inline FileRequest file_request_of(const HttpParser& parser, const RequestHead& head) {
  const HttpRequest& request = parser.get();
  const std::string_view overriding = request["X-HTTP-Method-Override"];
  // Where these cannot be sent, a tus client names them in a POST.
  const bool overrides =
      head.method == "POST" && (overriding == "PATCH" || overriding == "DELETE" || overriding == "HEAD");
  const std::string_view path = head.target.substr(0, head.target.find('?'));
  return {.method = overrides ? overriding : head.method,
          .path = path,
          .query = head.target.substr(std::min(path.size() + 1, head.target.size())),
          .header = [&request](std::string_view name) { return std::string_view(request[name]); },
          .body_bytes = parser.chunked() ? std::nullopt : std::optional(parser.content_length().value_or(0))};
}

/// What to tell a client whose request could not be read. Nothing if it has left.
inline std::optional<Response> refusal_of(boost::system::error_code error, std::uint64_t max_body_bytes) {
  const auto too_large = [](const std::string& part, std::uint64_t limit) {
    return error_response(
        {protocol::ErrorCode::too_large, part + " is over the limit of " + std::to_string(limit) + " bytes"});
  };
  if (error == http::error::body_limit) return too_large("the body", max_body_bytes);
  if (error == http::error::header_limit || error == http::error::buffer_overflow) {
    return too_large("the header", max_header_bytes);
  }
  const bool bad_http = error.category() == make_error_code(http::error::bad_method).category() &&
                        error != http::error::end_of_stream && error != http::error::partial_message;
  if (!bad_http) return std::nullopt;
  return error_response({protocol::ErrorCode::invalid, "this is not an HTTP request: " + error.message()});
}

/// The connection is kept only if it may be, the client wants that, and all of its request has been read.
inline HttpResponse compose(Response ours, const HttpParser& request, bool may_keep_alive) {
  const bool whole = request.is_done();
  HttpResponse response;
  response.result(ours.status);
  if (whole) response.version(request.get().version());
  response.set(http::field::cache_control, "no-store");
  response.set("X-Content-Type-Options", "nosniff");
  for (const auto& [name, value] : ours.headers) response.set(name, value);
  response.keep_alive(may_keep_alive && whole && request.keep_alive());
  if (ours.status == no_content || ours.status == not_modified) return response;
  response.set(http::field::content_type, ours.media_type);
  response.content_length(ours.length.value_or(ours.body.size()));
  if (request.get().method() != http::verb::head) response.body() = std::move(ours.body);
  return response;
}

}  // namespace bida::server
