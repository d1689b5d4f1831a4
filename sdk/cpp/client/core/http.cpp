#include "client/core/http.hpp"

#include <algorithm>
#include <charconv>

#include "client/core/message_json.hpp"

namespace bida::client {
namespace {

/// The daily amount of files has come back in full by then.
constexpr std::uint64_t longest_retry_after_s = 86'400;

/// A proxy may answer so while it has no server to ask. The server's own answer to a `HEAD` has no body either.
bool is_proxys_not_found(const HttpAnswer& answer) {
  return answer.status == 404 && answer.header("tus-resumable").empty() &&
         !Json::parse(answer.body).value_or(Json())["code"].is_string();
}

/// A proxy's refusal lacks the server's JSON, and gets the code that the server would give for its status.
Error error_in(const HttpAnswer& answer) {
  const Json body = Json::parse(answer.body).value_or(Json());
  if (body["code"].is_string()) return {text_of(body["code"]), text_of(body["message"])};
  if (answer.status == 423) return {"unavailable", "the server has asked for a pause"};
  if (is_proxys_not_found(answer)) return {"network", "a proxy has answered 404 in the server's place"};
  static const std::map<unsigned, std::string> codes{{400, "invalid"},   {401, "unauthorized"}, {403, "forbidden"},
                                                     {404, "not_found"}, {409, "conflict"},     {413, "too_large"},
                                                     {415, "invalid"},   {429, "rate_limited"}, {503, "unavailable"}};
  const auto code = codes.find(answer.status);
  return {code == codes.end() ? "network" : code->second,
          "got an unexpected answer with HTTP status " + std::to_string(answer.status)};
}

}  // namespace

std::string HttpAnswer::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string() : found->second;
}

std::optional<std::uint64_t> HttpAnswer::number(const std::string& name) const {
  const std::string text = header(name);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

Setback setback_of(const Result<HttpAnswer>& answer) {
  using Remedy = Setback::Remedy;
  if (!answer) {
    const std::string& code = answer.error().code;
    const bool is_outage = code == "network" || code == "timeout" || code == "certificate";
    return {is_outage ? Remedy::wait : Remedy::none, answer.error()};
  }
  const unsigned status = answer->status;
  Setback setback{Remedy::wait, error_in(*answer)};
  const bool may_pass =
      status == 408 || status == 409 || status == 423 || status == 429 || is_proxys_not_found(*answer);
  if (status == 401) {
    setback.remedy = Remedy::new_token;
  } else if ((status >= 400 && status < 500 && !may_pass) || setback.error.code == "damaged") {
    setback.remedy = Remedy::none;
  }
  const std::uint64_t retry_after_s = std::min(answer->number("retry-after").value_or(0), longest_retry_after_s);
  setback.retry_after_ms = static_cast<std::int64_t>(retry_after_s) * 1000;
  return setback;
}

}  // namespace bida::client
