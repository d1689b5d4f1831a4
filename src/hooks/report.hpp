#pragma once

// What the operator is told.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "model/time.hpp"

namespace bida::hooks {

using Log = std::function<void(std::string_view line)>;
/// Written by one thread and read by any.
using Figure = std::atomic<std::uint64_t>;

/// Logs one kind of line, at most once in a period.
class Complaint {
 public:
  Complaint(Log log, model::Duration period) : log_(std::move(log)), period_(period) {}

  void operator()(const std::string& line, model::Instant now) {
    if (now < quiet_until_) {
      ++left_out_;
      return;
    }
    log_(left_out_ == 0 ? line : line + " (and " + std::to_string(left_out_) + " more since the last such line)");
    left_out_ = 0;
    quiet_until_ = now + period_;
  }

 private:
  Log log_;
  model::Duration period_;
  model::Instant quiet_until_;
  std::uint64_t left_out_ = 0;
};

/// For trouble that lasts.
inline constexpr std::chrono::seconds complaint_period(30);

}  // namespace bida::hooks
