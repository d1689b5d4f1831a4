#pragma once

#include "server/metrics/metrics.hpp"

namespace bida::server {

/// The version, and the start, processor time and memory of this process under Prometheus's usual names.
void show_process(Metrics& metrics);

}  // namespace bida::server
