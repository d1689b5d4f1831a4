#pragma once

#include <deque>
#include <string>

#include "client/core/time.hpp"
#include "protocol/limits.hpp"

namespace bida::client {

/// The requests that one connection has yet to answer, oldest first.
class Window {
 public:
  struct Slot {
    std::string id{};
    std::size_t bytes = 0;
    std::uint64_t order = 0;  ///< Of a write in the outbox; 0 for a query.
    std::uint64_t query = 0;  ///< The loader's number for a query.
    std::int64_t sent_ms = 0;
  };

  explicit Window(const protocol::Limits& limits) : limits_(limits) {}

  std::size_t free_slots() const { return room(limits_.unanswered_requests, slots_.size()); }
  std::size_t free_bytes() const { return room(limits_.unanswered_bytes, bytes_); }
  bool fits(std::size_t bytes) const { return slots_.empty() || bytes <= free_bytes(); }
  bool is_next(std::string_view id) const { return !slots_.empty() && slots_.front().id == id; }

  bool holds(std::string_view id) const {
    return std::any_of(slots_.begin(), slots_.end(), [&](const Slot& slot) { return slot.id == id; });
  }

  void push(Now now, Slot slot) {
    if (slots_.empty()) waiting_since_ms_ = now.steady_ms;
    bytes_ += slot.bytes;
    slot.sent_ms = now.steady_ms;
    slots_.push_back(std::move(slot));
  }

  Slot pop(Now now) {
    Slot slot = std::move(slots_.front());
    slots_.pop_front();
    bytes_ -= slot.bytes;
    if (slot.order != 0 && now.steady_ms - waiting_since_ms_ < least_patience_ms) patience_ms_ = least_patience_ms;
    waiting_since_ms_ = now.steady_ms;
    return slot;
  }

  /// When the connection is given up for want of an answer. The server may hold a write back for minutes. A query
  /// behind it does not wait that long, since it will go first on the next connection.
  std::int64_t deadline_ms() const {
    if (slots_.empty()) return never;
    const std::int64_t usual_ms = waiting_since_ms_ + patience_ms_;
    if (!has_stalled() || slots_.front().order == 0) return usual_ms;
    const auto query = std::find_if(slots_.begin(), slots_.end(), [](const Slot& slot) { return slot.order == 0; });
    if (query == slots_.end()) return usual_ms;
    return std::min(usual_ms, std::max(waiting_since_ms_, query->sent_ms) + least_patience_ms);
  }

  /// Gives the next connection longer, so that a link which is merely slow gets through in the end.
  void on_timeout() { patience_ms_ = std::min(patience_ms_ * 2, most_patience_ms); }
  /// Whether a request has timed out, and no write has been answered promptly since.
  bool has_stalled() const { return patience_ms_ > least_patience_ms; }

  void clear() {
    slots_.clear();
    bytes_ = 0;
  }

 private:
  static constexpr std::int64_t least_patience_ms = 10'000;
  static constexpr std::int64_t most_patience_ms = 60'000;

  static std::size_t room(std::size_t limit, std::size_t used) { return limit > used ? limit - used : 0; }

  const protocol::Limits& limits_;
  std::deque<Slot> slots_;
  std::size_t bytes_ = 0;
  std::int64_t waiting_since_ms_ = 0;
  std::int64_t patience_ms_ = least_patience_ms;
};

}  // namespace bida::client
