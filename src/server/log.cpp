#include "server/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace bida::server {
namespace {

spdlog::logger& the_logger() {
  static spdlog::logger logger("", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  return logger;
}

}  // namespace

void log_info(std::string_view line) {
  the_logger().log(spdlog::level::info, spdlog::string_view_t(line));
}

void log_error(std::string_view line) {
  the_logger().log(spdlog::level::err, spdlog::string_view_t(line));
}

}  // namespace bida::server
