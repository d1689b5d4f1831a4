#include "server/descriptors.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <stdexcept>

namespace bida::server {

Descriptors share_descriptors(const Settings& settings) {
  constexpr std::size_t min_tables = 20;
  constexpr std::size_t max_tables = 1024;
  constexpr std::size_t others = 24;
  constexpr std::size_t per_thread = 3;
  constexpr std::size_t tables_divisor = 8;

  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  if (const rlimit raised{limit.rlim_max, limit.rlim_max}; setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
  const std::size_t tables = std::clamp<std::size_t>(limit.rlim_cur / tables_divisor, min_tables, max_tables);
  const std::size_t reserved = tables + others + per_thread * settings.threads + settings.hooks.descriptors() +
                               (settings.metrics_listen ? 1 + metrics_sockets : 0);
  if (limit.rlim_cur <= reserved) {
    throw std::runtime_error("the limit on open files (ulimit -n) must be above " + std::to_string(reserved));
  }
  return {tables, limit.rlim_cur - reserved};
}

}  // namespace bida::server
