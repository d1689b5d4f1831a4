#include "server/http/exchange.hpp"

#include <strings.h>

#include <algorithm>

#include "protocol/json_depth.hpp"

namespace bida::server {

using namespace model;
using namespace protocol;

namespace {

constexpr std::string_view bearer = "Bearer ";
/// Room in a page for the fields around its events.
constexpr std::uint64_t poll_frame_bytes = 256;

Response events_response(const std::string& frames, const StreamStart& position) {
  return {.body = ObjectWriter().json("events", "[" + frames + "]").fields(start_fields(position)).take()};
}

Response try_later(const Bye& bye, Instant retry_at, Now now) {
  return bye_response(bye, std::chrono::ceil<std::chrono::seconds>(retry_at - now.steady).count());
}

Bye no_room_for_content(delivery::Throttle::ContentWait::Cause cause) {
  if (cause == delivery::Throttle::ContentWait::Cause::disk) {
    return {ByeCode::unavailable, "the server's disk is nearly full; try again with the same id"};
  }
  return {ByeCode::rate_limited, "this user is over the daily amount of content; try again with the same id"};
}

}  // namespace

Result<delivery::Grant, Response> bearer_grant(std::string_view authorization, const delivery::Host& host, Now now) {
  if (authorization.size() <= bearer.size() || strncasecmp(authorization.data(), bearer.data(), bearer.size()) != 0) {
    return bye_response({ByeCode::unauthorized, "the header `Authorization: Bearer <token>` is required"});
  }
  auto grant = host.check_token(authorization.substr(bearer.size()), now.unix_ms);
  if (!grant) return bye_response(grant.error());
  return std::move(*grant);
}

Exchange::~Exchange() {
  if (open_) host_.calls.push_back({id_, Close{}});
}

std::optional<Response> Exchange::authorize(std::string_view authorization, Now now) {
  auto grant = bearer_grant(authorization, host_, now);
  if (!grant) return grant.error();
  grant_ = std::move(*grant);
  throttle_ = {host_, grant_.caller, now.steady};
  const auto retry_at = throttle_.admit_request(now.steady);
  if (!retry_at) return std::nullopt;
  return try_later({ByeCode::rate_limited, "this user is over the rate limit; try again with the same id"}, *retry_at,
                   now);
}

std::optional<Response> Exchange::start(std::string_view type, std::string_view body, Now now) {
  std::string why = "it is another kind of value";
  const std::optional<Json> fields = Json::parse(body.empty() ? "{}" : body, &why);
  if (why == json_too_deep) return error_response({ErrorCode::too_large, "the body is refused: " + why});
  if (!fields || !fields->is_object()) {
    return error_response({ErrorCode::invalid, "the body is not a JSON object: " + why});
  }
  if (type == "events") {
    auto poll = parse_events_request(*fields, host_.limits);
    if (!poll) return error_response(poll.error());
    poll_ = std::move(*poll);
    host_.calls.push_back({id_, Open{grant_.caller, poll_->after, poll_->as}});
  } else {
    auto request = parse_request(type, *fields, host_.limits);
    if (!request) return error_response(request.error(), id_of(*fields));
    content_bytes_ = delivery::content_bytes_of(*request);
    if (const auto wait = throttle_.admit_content(*request, now.steady)) {
      return try_later(no_room_for_content(wait->cause), wait->until, now);
    }
    host_.calls.push_back({id_, Open{.caller = grant_.caller, .streams = false}});
    host_.calls.push_back({id_, std::move(*request)});
  }
  open_ = true;
  return std::nullopt;
}

std::optional<Response> Exchange::handle_reply(Reply reply, Now now) {
  if (const auto* opened = std::get_if<Opened>(&reply.what)) return handle_opened(opened->start, now);
  if (const auto* events = std::get_if<Events>(&reply.what)) {
    return events_response(events->frames, {events->last, events->head});
  }
  if (auto* answer = std::get_if<Answer>(&reply.what)) {
    throttle_.settle(*answer, content_bytes_, now.steady);
    return Response{answer->error ? status_of(*answer->error) : 200, std::move(answer->frame)};
  }
  throttle_.refund_content(content_bytes_);
  return bye_response(std::get<Bye>(reply.what));
}

std::optional<Response> Exchange::handle_opened(const StreamStart& start, Now now) {
  if (!poll_) return std::nullopt;
  start_ = start;
  if (start.cursor.pos == start.head) {
    if (start.reset || poll_->wait_ms == 0) return no_events();
    const std::uint64_t token_left_ms = grant_.expires_unix_ms - std::min(grant_.expires_unix_ms, now.unix_ms);
    deadline_ = now.steady + std::chrono::milliseconds(std::min(poll_->wait_ms, token_left_ms));
  }
  host_.calls.push_back({id_, Fetch{1, start.cursor.pos, poll_->limit, host_.limits.page_bytes - poll_frame_bytes}});
  return std::nullopt;
}

Response Exchange::no_events() const {
  return events_response({}, start_);
}

}  // namespace bida::server
