// The client's one seam to the network: a WebSocket at a time, driven by the thread that calls wait().
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <set>
#include "client/transport/endpoint.hpp"

namespace bida::client {

/// What happened during one wait(), in this order.
struct Traffic {
  bool opened = false;
  bool heard = false;  ///< Bytes arrived, if only part of a message.
  std::vector<std::string> messages{};
  std::optional<Error> lost{};  ///< Why the link ended, or never opened: `network` or `certificate`.
};

/// Has no timeouts of its own: the core decides when a link is dead. Only wake() may be called from another thread.
class Transport {
 public:
  explicit Transport(Endpoint endpoint);
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  ~Transport();

  /// Replaces the link with a new one.
  void connect();
  /// Drops the link. Nothing more is reported of it.
  void disconnect();
  /// Queues a text message on a link that has opened.
  void send(std::string message);
  /// Does I/O until something has happened, wake() is called or the time is up. Returns all that is ready, to a bound.
  Traffic wait(std::chrono::milliseconds timeout);
  /// Ends the link politely, taking no longer than `timeout` to write what is queued.
  void finish(std::chrono::milliseconds timeout);
  void wake();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

/// The IP addresses of this machine's running interfaces. They change when it joins or leaves a network or a VPN.
std::set<std::string> local_addresses();

}  // namespace bida::client
