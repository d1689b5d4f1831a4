#pragma once

#include <deque>
#include <memory>
#include <random>

#include "bench/day/ledger.hpp"
#include "bench/schedule.hpp"

namespace bida::bench {

/// What happened in a stretch of traffic. Each wait counts from the time that was scheduled.
struct Stretch {
  Histogram received;   ///< from a send to its arrival at another member who was connected
  Histogram confirmed;  ///< from a send to its `ok`
  Histogram reads;
  Histogram histories;
  Histogram returns;     ///< from connecting to the answer to `chats`
  bool overrun = false;  ///< it was cut short, because the server had fallen far behind
  double seconds = 0;    ///< of sending

  /// The highest p99 among the kinds of wait.
  [[nodiscard]] double worst_p99_ms() const;
};

/// Keeps Plan::users of a population connected, and has them write, read, leave and return.
class Traffic {
 public:
  /// Returns once they are connected.
  Traffic(const Target& target, const Plan& plan, std::size_t population);
  ~Traffic();

  enum class WhenBehind : std::uint8_t { go_on, stop };
  /// Sends `rate` messages a second, and the other requests in proportion. Then it waits for all that is on its way.
  Stretch run(double rate, std::chrono::milliseconds duration, WhenBehind when_behind);

 private:
  class Phone;

  void act(Clock::time_point due);
  void send(Tie tie, Clock::time_point due);
  void mark_read(Clock::time_point due);
  void ask_history(Clock::time_point due);
  void replace_a_phone(Clock::time_point due);
  Phone& pick_phone();
  std::size_t pick_absent_user();
  void keep_alive(Clock::time_point now);

  const Target& target_;
  Population population_;
  Ledger ledger_;
  Loop loop_;
  std::vector<std::unique_ptr<Phone>> phones_;
  std::vector<protocol::Cursor> cursors_;  ///< where each user left off
  std::deque<std::size_t> with_unread_;    ///< places in `phones_`, in the order in which a message reached them
  PingRota pings_;
  /// Its seed is fixed, so that runs on copies of one fill are alike.
  std::mt19937_64 random_;
  std::uint64_t unanswered_ = 0;
  Stretch stretch_;
};

}  // namespace bida::bench
