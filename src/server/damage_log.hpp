#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "server/log.hpp"
#include "store/store.hpp"

namespace bida::server {

/// Tells the operator about damaged data, without filling the log. Any thread may call it.
class DamageLog {
 public:
  void note(const store::Damaged& damage) {
    const std::lock_guard lock(mutex_);
    ++reads_by_file_[damage.file()];
    const auto now = std::chrono::steady_clock::now();
    if (now >= period_ends_) {
      logged_.clear();
      period_ends_ = now + period;
    }
    if (logged_.size() == lines_per_period || !logged_.insert(damage.what()).second) return;
    log_error(std::string("stored data is damaged, and what needs it fails: ") + damage.what() +
              "; see \"Damaged data\" in docs/operations.md");
  }

  /// How many reads have met damage in each file. The empty name is always there, for damage in no known file.
  [[nodiscard]] std::map<std::string, double> reads_by_file() const {
    const std::lock_guard lock(mutex_);
    return reads_by_file_;
  }

 private:
  static constexpr std::chrono::minutes period{10};
  static constexpr std::size_t lines_per_period = 100;

  mutable std::mutex mutex_;
  std::map<std::string, double> reads_by_file_{{"", 0}};
  std::set<std::string> logged_;  ///< in this period
  std::chrono::steady_clock::time_point period_ends_;
};

}  // namespace bida::server
