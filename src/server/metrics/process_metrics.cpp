#include "server/metrics/process_metrics.hpp"

#include <unistd.h>

#include <ctime>
#include <fstream>

namespace bida::server {
namespace {

double resident_bytes() {
  double all_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

}  // namespace

void show_process(Metrics& metrics) {
  metrics.gauge("bida_build_info", "Always 1.", [] { return 1; }, {"version", BIDA_VERSION});
  metrics.gauge("process_start_time_seconds", "When the server started, in Unix time.",
                [started = std::time(nullptr)] { return static_cast<double>(started); });
  metrics.counter("process_cpu_seconds_total", "Processor time used.",
                  [] { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; });
  metrics.gauge("process_resident_memory_bytes", "Resident memory.", resident_bytes);
}

}  // namespace bida::server
