#include "server/descriptors.hpp"

#include <algorithm>
#include <stdexcept>

#include "files/file.hpp"

namespace bida::server {

Descriptors share_descriptors(const Settings& settings) {
  constexpr std::size_t min_tables = 20;
  constexpr std::size_t max_tables = 1024;
  constexpr std::size_t others = 24;
  constexpr std::size_t per_thread = 3;
  constexpr std::size_t tables_divisor = 8;

  const std::uint64_t limit = files::raise_open_file_limit();
  const std::size_t tables = std::clamp<std::size_t>(limit / tables_divisor, min_tables, max_tables);
  const std::size_t reserved = tables + others + per_thread * settings.threads + settings.hooks.descriptors() +
                               (settings.metrics_listen ? 1 + metrics_sockets : 0);
  if (limit <= reserved) {
    throw std::runtime_error("the limit on open files (ulimit -n) must be above " + std::to_string(reserved));
  }
  return {tables, limit - reserved};
}

}  // namespace bida::server
