#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "server/metrics/tallies.hpp"

namespace bida::server {

/// The figures that `--metrics-listen` shows. It stores none: each is read from its owner at every scrape.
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

  void gauge(std::string name, std::string help, Reading read, Label label = {});
  /// For a figure that only rises. Its name ends in `_total`.
  void counter(std::string name, std::string help, Reading read, Label label = {});
  /// A counter with one series for each value of `label` that `read` gives. It is not shown while there is none.
  void counters(std::string name, std::string help, std::string label, Readings read);
  /// Shows the sum of `parts`, which must outlive this object's last scrape.
  void histogram(std::string name, std::string help, std::vector<const Latencies*> parts);

  /// Prometheus's text format.
  [[nodiscard]] std::string scrape() const;

 private:
  enum class Kind : std::uint8_t { gauge, counter, histogram };
  struct Series {
    Kind kind;
    std::string name;
    std::string help;
    Label label;
    Reading read;
    std::vector<const Latencies*> parts;
  };
  struct Counters {
    std::string name;
    std::string help;
    std::string label;
    Readings read;
  };

  std::vector<Series> series_;
  std::vector<Counters> counters_;
};

}  // namespace bida::server
