#pragma once

#include <array>
#include <deque>
#include <vector>

#include "delivery/meter.hpp"
#include "model/calls.hpp"
#include "server/metrics/metrics.hpp"

namespace bida::server {

/// Counts one network thread's traffic. Only that thread may tell it things.
class ThreadMeter final : public delivery::Meter {
 public:
  /// Shows the sums over all threads.
  static void show(const std::deque<ThreadMeter>& meters, Metrics& metrics);

  void note_connected();
  void note_disconnected() { connections_.subtract(); }
  void note_tls_failure() { tls_failures_.add(); }
  void note_response(unsigned status);
  void note_replies(const std::vector<model::Reply>& replies);

  void note_bye(protocol::ByeCode code) override { byes_.at(static_cast<std::size_t>(code)).add(); }
  void note_repush(std::uint64_t events) override { repushes_.add(events); }
  void note_delivery(std::chrono::milliseconds latency) override { deliveries_.observe(latency); }

 private:
  static constexpr std::size_t bye_codes = static_cast<std::size_t>(protocol::ByeCode::too_large) + 1;
  static constexpr auto statuses =
      std::to_array<unsigned>({200, 204, 304, 400, 401, 403, 404, 405, 409, 413, 429, 500, 503});

  Tally connections_;
  Tally connected_;
  Tally tls_failures_;
  Tally oks_;
  Tally errors_;
  Tally duplicates_;
  Tally events_;
  Tally repushes_;
  Tally expired_resets_;
  Tally diverged_resets_;
  std::array<Tally, bye_codes> byes_;
  std::array<Tally, statuses.size() + 1> responses_;  ///< the last is for any other status
  Latencies deliveries_;
};

}  // namespace bida::server
