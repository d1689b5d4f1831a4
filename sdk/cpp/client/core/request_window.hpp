#pragma once

#include <deque>
#include <optional>
#include <string>

#include "client/core/time.hpp"
#include "protocol/limits.hpp"

namespace bida::client {

/// The requests that one connection has yet to answer, oldest first.
///
/// The server may hold a write back for a long time. Queries and a few kinds of write then overtake it, so part of the
/// window is kept for those.
class RequestWindow {
 public:
  struct Slot {
    std::string id{};
    std::size_t bytes = 0;
    bool may_overtake = false;
    std::uint64_t order = 0;  ///< Of a write in the outbox; 0 for a query.
    std::uint64_t query = 0;  ///< The loader's number for a query.
    std::uint64_t piece = 0;  ///< The number of a stream's piece.
    bool is_preview = false;  ///< A write that the app is shown before its event.
  };

  explicit RequestWindow(const protocol::Limits& limits) : limits_(limits) {}

  /// These two include the part that is kept for overtaking.
  std::size_t free_slots() const { return left_of(limits_.unanswered_requests, slots_.size()); }
  std::size_t free_bytes() const { return left_of(limits_.unanswered_bytes, bytes_); }
  bool fits(std::size_t bytes, bool may_overtake) const;
  bool holds(std::string_view id) const;

  void push(Now now, Slot slot);
  /// Takes the request that an answer is for. Nothing if it is not that id's turn.
  std::optional<Slot> pop(Now now, std::string_view id);
  void clear();

  /// True once for a write that has waited so long that a ping should find out whether the connection lives.
  bool take_ping(Now now);
  void on_pong() { held_ |= pinged_; }
  /// Whether the server has answered something else while the oldest write waits. It is then holding that write back,
  /// unless the write or its answer was lost on the way.
  bool is_held() const { return held_; }

  /// When the connection is given up for want of an answer.
  std::int64_t give_up_at_ms() const { return slots_.empty() ? never : waiting_since_ms_ + timeout_ms_; }
  /// When give_up_at_ms() or take_ping() is next due.
  std::int64_t deadline_ms() const { return std::min(give_up_at_ms(), ping_at_ms()); }
  /// Gives the next connection longer, so that a link which is merely slow gets through in the end.
  void on_timeout() { timeout_ms_ = std::min(timeout_ms_ * 2, longest_timeout_ms); }

 private:
  static constexpr std::int64_t shortest_timeout_ms = 10'000;
  static constexpr std::int64_t longest_timeout_ms = 60'000;

  static std::size_t left_of(std::size_t limit, std::size_t used) { return limit - std::min(limit, used); }
  std::int64_t ping_at_ms() const;
  void begin_wait(Now now);

  const protocol::Limits& limits_;
  std::deque<Slot> slots_;
  std::size_t bytes_ = 0;
  std::int64_t timeout_ms_ = shortest_timeout_ms;
  std::int64_t waiting_since_ms_ = 0;  // This and the next two describe the oldest request.
  bool pinged_ = false;
  bool held_ = false;
};

}  // namespace bida::client
