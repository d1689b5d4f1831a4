#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>

#include "cli/archive/progress.hpp"

namespace bida::cli::archive {

/// Where in the input something stands: a line's number, or an entry of one of a Slack export's files.
using Place = std::uint64_t;

/// Tells the user what an import does not take, and counts it. Any thread may call it.
class Refusals {
 public:
  Refusals(Progress& progress, std::function<std::string(Place)> name_place)
      : progress_(progress), name_place_(std::move(name_place)) {}

  void refuse(Place place, std::string_view cause) {
    ++count_;
    warn(place, cause);
  }
  /// For what the user should know, and need not change.
  void warn(Place place, std::string_view text) { progress_.note(name(place) + ": " + std::string(text)); }

  /// "line 7".
  [[nodiscard]] std::string name(Place place) const { return name_place_(place); }
  [[nodiscard]] std::uint64_t count() const { return count_; }

 private:
  Progress& progress_;
  std::function<std::string(Place)> name_place_;
  std::atomic<std::uint64_t> count_ = 0;
};

}  // namespace bida::cli::archive
