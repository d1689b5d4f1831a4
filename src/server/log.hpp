#pragma once

// The server's log, from any thread. Tokens, secrets and message text never go here. A line may hold any other bytes:
// the sink makes them safe.

#include <cstdint>
#include <functional>
#include <string_view>

namespace bida::server {

enum class LogLevel : std::uint8_t { debug, info, warning, error };
using LogSink = std::function<void(LogLevel, std::string_view line)>;

/// Sends the lines from `lowest` up to `sink`. Call it before any other thread runs; until then nothing is logged.
void set_log(LogLevel lowest, LogSink sink);
/// Spares the making of a line that would be dropped.
bool is_logged(LogLevel level);

void log_debug(std::string_view line);
void log_info(std::string_view line);
void log_warning(std::string_view line);
void log_error(std::string_view line);

}  // namespace bida::server
