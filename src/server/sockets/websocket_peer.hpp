#pragma once

#include <boost/beast/http/message.hpp>
#include <boost/beast/http/string_body.hpp>

#include "server/sockets/worker.hpp"
#include "tls/stream.hpp"

namespace bida::server {

using HttpRequest = boost::beast::http::request<boost::beast::http::string_body>;

/// Takes over a socket whose handshake has been read. Call it on the worker's thread.
void serve_websocket(Worker& worker, tls::Stream stream, const HttpRequest& handshake);

}  // namespace bida::server
