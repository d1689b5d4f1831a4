// One HTTP request on a connection of its own, with the TLS settings of the WebSocket. Neither body is held in memory.
#pragma once

#include <chrono>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

#include "client/core/http.hpp"
#include "client/transport/endpoint.hpp"

namespace bida::client {

/// The bodies of a call. These run on the calling thread, and an exception from one ends the call and passes through.
struct HttpBodies {
  /// Gives at least one byte of the request's body from that offset, and at most `bytes`.
  std::function<std::string(std::uint64_t offset, std::size_t bytes)> read{};
  /// Told, at most ten times a second, how many bytes of the request's body the other side has acknowledged.
  std::function<void(std::uint64_t bytes)> on_sent{};
  /// Sees the answer's head. If it returns true, the body goes to `write`, and otherwise into the answer.
  std::function<bool(const HttpAnswer& head)> takes{};
  std::function<void(std::string_view bytes)> write{};
};

struct HttpLimits {
  std::stop_token stop{};
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
  /// A call has stalled when no byte has moved either way for this long.
  std::chrono::milliseconds silence = std::chrono::seconds(30);
};

/// Blocks until the whole answer has come, which may be before the request's body has gone. Fails with `network`,
/// `certificate`, `timeout`, or after a stop with `closed`.
Result<HttpAnswer> http_call(const Endpoint& endpoint, const HttpRequest& request, const HttpBodies& bodies,
                             const HttpLimits& limits);

}  // namespace bida::client
