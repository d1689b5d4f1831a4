#include "server/log.hpp"

#include <utility>

namespace bida::server {
namespace {

LogLevel lowest_logged = LogLevel::info;
LogSink log_sink;

void log_at(LogLevel level, std::string_view line) {
  if (is_logged(level)) log_sink(level, line);
}

}  // namespace

void set_log(LogLevel lowest, LogSink sink) {
  lowest_logged = lowest;
  log_sink = std::move(sink);
}

bool is_logged(LogLevel level) {
  return level >= lowest_logged && log_sink;
}

void log_debug(std::string_view line) {
  log_at(LogLevel::debug, line);
}

void log_info(std::string_view line) {
  log_at(LogLevel::info, line);
}

void log_warning(std::string_view line) {
  log_at(LogLevel::warning, line);
}

void log_error(std::string_view line) {
  log_at(LogLevel::error, line);
}

}  // namespace bida::server
