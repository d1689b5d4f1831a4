#pragma once

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/basic_dynamic_body.hpp>
#include <boost/beast/http/message.hpp>

#include "server/sockets/worker.hpp"
#include "tls/stream.hpp"

namespace bida::server {

/// Its body grows as bytes arrive, where a string body would at once take all the memory that the header announces.
using HttpRequest = boost::beast::http::request<boost::beast::http::basic_dynamic_body<boost::beast::flat_buffer>>;

/// Takes over a socket whose handshake has been read. Call it on the worker's thread.
void serve_websocket(Worker& worker, tls::Stream stream, const HttpRequest& handshake);

}  // namespace bida::server
