#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "server/metrics/tallies.hpp"

namespace prometheus {
struct MetricFamily;
}

namespace bida::server {

/// The figures that `--metrics-listen` and `overview` show. It stores none: each is read from its owner at every
/// scrape.
///
/// Register them all before the network threads run. A reading is taken on any of those threads, so it must be
/// thread-safe and must not wait. Registering a name again, with another label, adds a series to it.
class Metrics {
 public:
  using Reading = std::function<double()>;
  using Readings = std::function<std::map<std::string, double>()>;
  struct Label {
    std::string name;
    std::string value;
  };

  void gauge(const std::string& name, const std::string& help, const Reading& read, const Label& label = {});
  /// For a figure that only rises. Its name ends in `_total`.
  void counter(const std::string& name, const std::string& help, const Reading& read, const Label& label = {});
  /// A counter with one series for each value of `label` that `read` gives. It is not shown while there is none.
  void counters(const std::string& name, const std::string& help, const std::string& label, const Readings& read);
  /// Shows the sum of `parts`, which must outlive this object's last scrape.
  void histogram(const std::string& name, const std::string& help, const std::vector<const Latencies*>& parts);

  /// Prometheus's text format.
  [[nodiscard]] std::string scrape() const;

 private:
  using Families = std::vector<prometheus::MetricFamily>;

  /// Each adds its current values to a scrape.
  std::vector<std::function<void(Families&)>> collectors_;
};

/// The reading of a figure that its owner keeps in an atomic.
template <class T>
Metrics::Reading reading_of(const std::atomic<T>& figure) {
  return [&figure] { return static_cast<double>(figure.load()); };
}

/// The version, and the start, processor time and memory of this process under Prometheus's usual names.
void show_process(Metrics& metrics);

}  // namespace bida::server
