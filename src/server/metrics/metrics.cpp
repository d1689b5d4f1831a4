#include "server/metrics/metrics.hpp"

#include <prometheus/text_serializer.h>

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

}  // namespace

void Metrics::gauge(std::string name, std::string help, Reading read, Label label) {
  series_.push_back({Kind::gauge, std::move(name), std::move(help), std::move(label), std::move(read)});
}

void Metrics::counter(std::string name, std::string help, Reading read, Label label) {
  series_.push_back({Kind::counter, std::move(name), std::move(help), std::move(label), std::move(read)});
}

void Metrics::counters(std::string name, std::string help, std::string label, Readings read) {
  counters_.push_back({std::move(name), std::move(help), std::move(label), std::move(read)});
}

void Metrics::histogram(std::string name, std::string help, std::vector<const Latencies*> parts) {
  series_.push_back(
      {.kind = Kind::histogram, .name = std::move(name), .help = std::move(help), .parts = std::move(parts)});
}

std::string Metrics::scrape() const {
  std::vector<prometheus::MetricFamily> families;
  for (const Series& series : series_) {
    const auto same_name = [&](const prometheus::MetricFamily& family) { return family.name == series.name; };
    auto family = std::find_if(families.begin(), families.end(), same_name);
    if (family == families.end()) family = families.insert(family, {series.name, series.help});
    prometheus::ClientMetric& metric = family->metric.emplace_back();
    if (!series.label.name.empty()) metric.label.push_back({series.label.name, series.label.value});
    switch (series.kind) {
      case Kind::gauge:
        family->type = prometheus::MetricType::Gauge;
        metric.gauge.value = series.read();
        break;
      case Kind::counter:
        family->type = prometheus::MetricType::Counter;
        metric.counter.value = series.read();
        break;
      case Kind::histogram:
        family->type = prometheus::MetricType::Histogram;
        metric.histogram = sum_of(series.parts);
        break;
    }
  }
  for (const Counters& counters : counters_) {
    prometheus::MetricFamily family{counters.name, counters.help, prometheus::MetricType::Counter};
    for (const auto& [value, count] : counters.read()) {
      prometheus::ClientMetric& metric = family.metric.emplace_back();
      metric.label.push_back({counters.label, value});
      metric.counter.value = count;
    }
    if (!family.metric.empty()) families.push_back(std::move(family));
  }
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace bida::server
