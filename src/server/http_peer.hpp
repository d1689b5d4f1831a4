#pragma once

#include "server/worker.hpp"

namespace bida::server {

/// Takes over a new socket: each begins as HTTP. Call it on the worker's thread.
void serve_http(Worker& worker, Socket socket);

}  // namespace bida::server
