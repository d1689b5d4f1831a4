#pragma once

#include <cstdint>
#include <vector>

#include "bench/histogram.hpp"
#include "bench/report.hpp"
#include "bench/wire.hpp"

namespace bida::bench {

/// How long a turn waits for input when nothing is scheduled.
inline constexpr std::chrono::milliseconds idle_turn(10);
/// Keeps the server's queue of unaccepted connections short.
inline constexpr std::size_t connecting_at_once = 100;

struct Plan {
  std::size_t users = 1000;
  /// Users are put in chats of this many, in order. With 1 nobody receives, and a message counts once confirmed.
  std::size_t chat_size = 2;
  std::size_t senders_per_chat = 2;
  std::size_t text_bytes = 128;
  std::size_t in_flight = 8;  ///< closed loop: each sender keeps this many unanswered
  std::uint64_t rate = 0;     ///< open loop, if not 0: this many messages a second in all, answered or not
  std::chrono::milliseconds warmup = std::chrono::seconds(2);
  std::chrono::milliseconds duration = std::chrono::seconds(10);
  std::uint64_t messages = 0;   ///< if not 0, send this many instead of for a duration
  std::int64_t server_pid = 0;  ///< if not 0, report that process's CPU and memory
  bool own_copies = true;       ///< a sender receives its own messages too
  /// In the closed loop, a message is in flight until it has been delivered, and not only until it is answered.
  bool awaits_delivery = false;
};

/// Runs a plan against any server, and checks as it goes that nothing is lost, doubled or reordered; what is, is
/// thrown.
class Load final : private Observer {
 public:
  /// Returns once every user is connected.
  Load(Loop& loop, const Plan& plan, const WireFactory& make_wire);

  /// Warms up, measures, and waits for what is still on its way.
  Report run();

  // The parts of run(), for a workload that does something else meanwhile.
  void start();
  void turn();
  void drain();
  [[nodiscard]] const Histogram& latency() const { return latency_; }

 private:
  struct User {
    std::unique_ptr<Wire> wire;
    std::uint64_t sent = 0;
    std::uint64_t confirmed = 0;
    std::vector<std::uint64_t> expected;  ///< from each sender of its chat
  };

  void on_ready(std::size_t user) override;
  void on_confirmed(std::size_t user) override;
  void on_received(std::size_t user, std::string_view text) override;
  void send(std::size_t user, Clock::time_point due);
  void run_for(std::chrono::milliseconds duration);
  void tick(Clock::time_point now);
  /// Messages that are confirmed and that every other member has received.
  [[nodiscard]] std::uint64_t completed() const;

  Loop& loop_;
  Plan plan_;
  std::vector<User> users_;
  std::vector<std::size_t> senders_;
  std::string text_;
  bool sending_ = false;
  std::size_t ready_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t confirmed_ = 0;
  std::uint64_t deliveries_ = 0;
  std::uint64_t own_copies_ = 0;
  Histogram latency_;
  Clock::time_point started_;
  Clock::time_point next_tick_;
  std::uint64_t ticks_ = 0;
  std::uint64_t completed_at_tick_ = 0;
};

/// Turns `turn` until `missing` gives 0. Throws once that has not changed for `patience`.
void wait_for_all(const std::function<std::uint64_t()>& missing, const std::function<void()>& turn,
                  std::chrono::seconds patience = std::chrono::seconds(30));

}  // namespace bida::bench
