#pragma once

#include <optional>
#include <string_view>

#include "delivery/throttle.hpp"
#include "server/http/response.hpp"

namespace bida::server {

/// What the token in an `Authorization` header grants.
protocol::Result<delivery::Grant, Response> bearer_grant(std::string_view authorization, const delivery::Host& host,
                                                         model::Now now);

/// One `POST /v1/<type>`, without a socket or a clock. To the engine it is a short connection. Each step gives the
/// response once there is one; the Exchange is then destroyed, which tells the engine.
class Exchange {
 public:
  Exchange(model::ConnectionId id, delivery::Host& host) : id_(id), host_(host) {}
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange();

  /// Checks the token and the rate limit. It comes first, so that a stranger's body is never read.
  std::optional<Response> authorize(std::string_view authorization, model::Now now);
  std::optional<Response> start(std::string_view type, std::string_view body, model::Now now);
  std::optional<Response> handle_reply(model::Reply reply, model::Now now);

  /// Once authorize() has let it through.
  [[nodiscard]] const model::Caller& caller() const { return grant_.caller; }
  /// When a long poll has waited enough; never for anything else.
  [[nodiscard]] model::Instant deadline() const { return deadline_; }
  /// The response at deadline().
  [[nodiscard]] Response no_events() const;

 private:
  std::optional<Response> handle_opened(const protocol::StreamStart& start, model::Now now);

  model::ConnectionId id_;
  delivery::Host& host_;
  delivery::Grant grant_;
  delivery::Throttle throttle_;
  std::uint64_t content_bytes_ = 0;  ///< what the throttle has taken for the request
  bool open_ = false;
  std::optional<protocol::EventsRequest> poll_;
  protocol::StreamStart start_;
  model::Instant deadline_ = model::never;
};

}  // namespace bida::server
