#pragma once

#include "server/sockets/worker.hpp"

namespace bida::server {

class Certificate;

/// What is offered at one listening address. It outlives that address's sockets.
struct Service {
  std::string_view flag;  ///< that names the address
  std::function<Routes::Route(const RequestHead&)> route;
  const Cors& cors;
  const Certificate* certificate = nullptr;  ///< null for plain HTTP
  bool metered = false;                      ///< its responses count in the worker's meter
};

/// Takes over a new socket: each begins as HTTP. Call it on the worker's thread.
void serve_http(Worker& worker, const Service& service, Socket socket);

}  // namespace bida::server
