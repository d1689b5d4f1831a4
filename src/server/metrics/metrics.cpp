#include "server/metrics/metrics.hpp"

#include <prometheus/text_serializer.h>

#include <unistd.h>
#include <ctime>
#include <fstream>
#include <limits>

namespace bida::server {
namespace {

double seconds_of(std::uint64_t us) {
  return std::chrono::duration<double>(std::chrono::microseconds(us)).count();
}

prometheus::ClientMetric::Histogram sum_of(const std::vector<const Latencies*>& parts) {
  prometheus::ClientMetric::Histogram sum;
  for (std::size_t bucket = 0; bucket <= Latencies::bounds_us.size(); ++bucket) {
    for (const Latencies* part : parts) sum.sample_count += part->buckets.at(bucket).value();
    const double bound = bucket < Latencies::bounds_us.size() ? seconds_of(Latencies::bounds_us.at(bucket))
                                                              : std::numeric_limits<double>::infinity();
    sum.bucket.push_back({sum.sample_count, bound});
  }
  for (const Latencies* part : parts) sum.sample_sum += seconds_of(part->sum_us.value());
  return sum;
}

/// Adds a series to the family with `heading`'s name, which its first series starts.
prometheus::ClientMetric& add_series(std::vector<prometheus::MetricFamily>& families,
                                     const prometheus::MetricFamily& heading, const Metrics::Label& label = {}) {
  auto family = std::ranges::find(families, heading.name, &prometheus::MetricFamily::name);
  if (family == families.end()) family = families.insert(family, heading);
  prometheus::ClientMetric& series = family->metric.emplace_back();
  if (!label.name.empty()) series.label.push_back({label.name, label.value});
  return series;
}

double resident_bytes() {
  double all_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

}  // namespace

void Metrics::gauge(const std::string& name, const std::string& help, const Reading& read, const Label& label) {
  collectors_.emplace_back([=](Families& families) {
    add_series(families, {name, help, prometheus::MetricType::Gauge}, label).gauge.value = read();
  });
}

void Metrics::counter(const std::string& name, const std::string& help, const Reading& read, const Label& label) {
  collectors_.emplace_back([=](Families& families) {
    add_series(families, {name, help, prometheus::MetricType::Counter}, label).counter.value = read();
  });
}

void Metrics::counters(const std::string& name, const std::string& help, const std::string& label,
                       const Readings& read) {
  collectors_.emplace_back([=](Families& families) {
    for (const auto& [value, count] : read()) {
      add_series(families, {name, help, prometheus::MetricType::Counter}, {label, value}).counter.value = count;
    }
  });
}

void Metrics::histogram(const std::string& name, const std::string& help, const std::vector<const Latencies*>& parts) {
  collectors_.emplace_back([=](Families& families) {
    add_series(families, {name, help, prometheus::MetricType::Histogram}).histogram = sum_of(parts);
  });
}

std::string Metrics::scrape() const {
  Families families;
  for (const auto& collect : collectors_) collect(families);
  return prometheus::TextSerializer().Serialize(families);
}

void show_process(Metrics& metrics) {
  metrics.gauge("bida_build_info", "Always 1.", [] { return 1; }, {"version", BIDA_VERSION});
  metrics.gauge("process_start_time_seconds", "When the server started, in Unix time.",
                [started = std::time(nullptr)] { return static_cast<double>(started); });
  metrics.counter("process_cpu_seconds_total", "Processor time used.",
                  [] { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; });
  metrics.gauge("process_resident_memory_bytes", "Resident memory.", resident_bytes);
}

}  // namespace bida::server
