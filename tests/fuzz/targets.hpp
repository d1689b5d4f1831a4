// The fuzz targets. Each takes any bytes, and throws or crashes only if it has found a fault.
#pragma once

#include <string_view>

namespace bida::fuzz {

/// WebSocket messages from several users, through sessions, the engine and the store.
void frames(std::string_view input);
/// HTTP requests, through the parser, the routes, the engine and the store.
void http(std::string_view input);
/// Tokens, both as they are and with a good signature added.
void tokens(std::string_view input);
/// Bytes on the disk, as records, index entries and the journal.
void records(std::string_view input);
/// A server's messages to the C++ SDK's core, among calls from the app.
void client(std::string_view input);

}  // namespace bida::fuzz
