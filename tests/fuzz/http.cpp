// The whole input is one connection's bytes. Then each line is another's, in which `|` stands for CR LF, `$` for the
// line's number and `#` for the length of the body.

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "fuzz/backend.hpp"
#include "fuzz/script.hpp"
#include "fuzz/targets.hpp"
#include "server/http/exchange.hpp"
#include "server/http/routes.hpp"

namespace bida::fuzz {
namespace {

namespace beast = boost::beast;
using HttpRequest = beast::http::request<beast::http::string_body>;
using server::Response;
using server::Routes;

constexpr std::string_view end_of_head = "\r\n\r\n";

/// Takes one request off the front of `bytes`.
std::optional<HttpRequest> take_request(std::string_view& bytes) {
  beast::http::request_parser<beast::http::string_body> parser;
  while (!parser.is_done()) {
    beast::error_code error;
    bytes.remove_prefix(parser.put(boost::asio::buffer(bytes), error));
    if (error || (bytes.empty() && !parser.is_done())) return std::nullopt;
  }
  return parser.release();
}

void check_response(const Response& response) {
  for (const auto& [name, value] : response.headers) {
    require(!protocol::has_control_character(value), "a header holds no control character", name);
  }
  if (response.media_type != "application/json") return;
  const protocol::Json body = required_json(response.body);
  const bool refusal = body["type"].string() == "error" || body["type"].string() == "bye";
  require(refusal == (response.status != 200), "the status agrees with the body", response.body);
  require(!refusal || !body["message"].string().empty(), "a refusal gives its cause", response.body);
}

class HttpScript {
 public:
  void serve(std::string_view bytes) {
    while (const auto request = take_request(bytes)) {
      check_response(respond(*request, plain_));
      if (request->target().starts_with("/v1/demo")) check_response(respond(*request, demo_));
    }
  }

  void finish() {
    for (int round = 0; backend_.busy(); ++round) {
      require(round < most_rounds, "the server comes to rest");
      backend_.step();
    }
    backend_.audit();
  }

 private:
  Response respond(const HttpRequest& request, const Routes& routes) {
    using beast::http::field;
    Routes::Route route = routes.find({request.method_string(), request.target(), request[field::host],
                                       request[field::origin], request.count(field::upgrade) > 0});
    if (auto* response = std::get_if<Response>(&route)) return std::move(*response);
    if (const auto* api = std::get_if<Routes::Api>(&route)) return exchange(request, api->type);
    if (std::holds_alternative<Routes::WebSocket>(route)) return {.body = "{}"};
    require(&routes == &demo_, "only the demo gives tokens away", request.target());
    return routes.sign_in(request.body(), backend_.now().unix_ms);
  }

  Response exchange(const HttpRequest& request, std::string_view type) {
    server::Exchange exchange(++last_id_, backend_.host());
    auto response = exchange.authorize(request[beast::http::field::authorization], backend_.now());
    if (!response) response = exchange.start(type, request.body(), backend_.now());
    for (int round = 0; !response && backend_.busy(); ++round) {
      require(round < most_rounds, "the server comes to rest");
      for (model::Reply& reply : backend_.step()) {
        if (!response && reply.connection == last_id_)
          response = exchange.handle_reply(std::move(reply), backend_.now());
      }
    }
    if (response) return *response;
    require(exchange.deadline() != model::never, "every request is answered", request.body());
    backend_.pass(std::chrono::ceil<std::chrono::milliseconds>(exchange.deadline() - backend_.now().steady));
    return exchange.no_events();
  }

  Backend backend_;
  server::Tokens tokens_{std::string(server::min_secret_bytes, 's')};
  server::WebFiles files_{{"/index.html", "<p>"}, {"/assets/a.js", ";"}};
  server::Cors cors_;
  Routes plain_{tokens_, cors_, files_, false, [] { return true; }};
  Routes demo_{tokens_, cors_, files_, true, [] { return false; }};
  model::ConnectionId last_id_ = 0;
};

}  // namespace

void http(std::string_view input) {
  HttpScript script;
  script.serve(input);
  int number = 0;
  for (const std::string_view line : lines_of(input)) {
    const std::string bytes = replaced(replaced(line, '|', "\r\n"), '$', std::to_string(++number));
    const std::size_t head = bytes.find(end_of_head);
    const std::size_t body_bytes = head == std::string::npos ? 0 : bytes.size() - head - end_of_head.size();
    script.serve(replaced(bytes, '#', std::to_string(body_bytes)));
  }
  script.finish();
}

}  // namespace bida::fuzz
