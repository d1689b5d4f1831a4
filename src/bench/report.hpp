#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bench/histogram.hpp"

namespace bida::bench {

/// What a process on this machine has used so far.
struct Usage {
  double cpu_seconds = 0;
  double resident_bytes = 0;
  double peak_resident_bytes = 0;
  double written_bytes = 0;  ///< to disks

  /// Zeros for process 0.
  static Usage of(std::int64_t pid);
};

/// The figures of one run, in the order that they were added.
class Report {
 public:
  /// `key` names the figure in JSON, and `label` for people.
  void add(std::string key, std::string label, double value, int decimals = 0);
  void add_text(std::string key, std::string label, const std::string& text);
  void add_all(const Report& other);
  void add_latency(const Histogram& latency);
  /// What the server used for that many messages.
  void add_usage(const Usage& before, const Usage& after, double messages);
  /// Adds a report's only list. Its rows all have the same figures, whose labels head the columns.
  void add_rows(std::string key, std::vector<Report> rows);

  [[nodiscard]] std::string json() const;
  [[nodiscard]] std::string table() const;

 private:
  struct Figure {
    std::string key;
    std::string label;
    std::string value;
    bool is_text = false;
  };

  [[nodiscard]] std::string object() const;
  [[nodiscard]] std::string columns() const;

  std::vector<Figure> figures_;
  std::string rows_key_;
  std::vector<Report> rows_;
};

/// Rewrites one line on standard error, if that is a terminal. An empty line clears it.
void show_progress(const std::string& line);

}  // namespace bida::bench
