#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <utility>

#include "protocol/frame.hpp"

namespace bida::delivery {

/// Hears what only a session knows, for the operator's figures. It is called on that session's thread.
class Meter {
 public:
  virtual ~Meter() = default;

  virtual void note_bye(protocol::ByeCode code) = 0;
  /// These events were not acknowledged in time, and will be pushed again.
  virtual void note_repush(std::uint64_t events) = 0;
  /// A device has acknowledged an event this long after it was stored.
  virtual void note_delivery(std::chrono::milliseconds latency) = 0;
};

/// Times one of a connection's events at a time, from being stored to being acknowledged. Those from before the
/// connection are left out: their age only tells how long the device was away.
class Stopwatch {
 public:
  void handle_opened(std::uint64_t head) { timed_.pos = head; }

  void handle_fetched(const protocol::Cursor& event) {
    if (!running() && event.pos > timed_.pos) timed_ = event;
  }

  /// The time, if this covers the event that is being timed.
  std::optional<std::chrono::milliseconds> handle_ack(std::uint64_t pos, std::uint64_t unix_ms) {
    if (!running() || pos < timed_.pos) return std::nullopt;
    // Another node's clock may be ahead.
    return std::chrono::milliseconds(unix_ms - std::min(unix_ms, std::exchange(timed_.at, 0)));
  }

 private:
  [[nodiscard]] bool running() const { return timed_.at != 0; }

  protocol::Cursor timed_;
};

}  // namespace bida::delivery
