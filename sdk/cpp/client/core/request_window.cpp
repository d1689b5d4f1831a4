#include "client/core/request_window.hpp"

#include <algorithm>
#include <utility>

namespace bida::client {
namespace {

/// One part in this many of each limit is kept for overtaking: 16 requests and 64 KiB by default.
constexpr std::size_t overtaking_share = 16;
constexpr std::int64_t ping_after_ms = 2'000;

}  // namespace

bool RequestWindow::fits(std::size_t bytes, bool may_overtake) const {
  const std::size_t kept_slots = may_overtake ? 0 : limits_.unanswered_requests / overtaking_share;
  const std::size_t kept_bytes = may_overtake ? 0 : limits_.unanswered_bytes / overtaking_share;
  return slots_.empty() || (kept_slots < free_slots() && kept_bytes + bytes <= free_bytes());
}

bool RequestWindow::holds(std::string_view id) const {
  return std::any_of(slots_.begin(), slots_.end(), [&](const Slot& slot) { return slot.id == id; });
}

void RequestWindow::push(Now now, Slot slot) {
  if (slots_.empty()) begin_wait(now);
  bytes_ += slot.bytes;
  slots_.push_back(std::move(slot));
}

std::optional<RequestWindow::Slot> RequestWindow::pop(Now now, std::string_view id) {
  auto answered = slots_.begin();
  if (answered != slots_.end() && answered->id != id) {
    answered = std::find_if(slots_.begin(), slots_.end(), [](const Slot& slot) { return slot.may_overtake; });
  }
  if (answered == slots_.end() || answered->id != id) return std::nullopt;

  if (answered == slots_.begin()) {
    const bool prompt = now.steady_ms - waiting_since_ms_ < shortest_timeout_ms;
    if (answered->order != 0 && prompt) timeout_ms_ = shortest_timeout_ms;
    begin_wait(now);
  } else {
    held_ = true;
  }
  Slot slot = std::move(*answered);
  slots_.erase(answered);
  bytes_ -= slot.bytes;
  return slot;
}

void RequestWindow::clear() {
  slots_.clear();
  bytes_ = 0;
  pinged_ = false;
  held_ = false;
}

bool RequestWindow::take_ping(Now now) {
  if (now.steady_ms < ping_at_ms()) return false;
  pinged_ = true;
  return true;
}

std::int64_t RequestWindow::ping_at_ms() const {
  if (slots_.empty() || slots_.front().may_overtake || pinged_ || held_) return never;
  return waiting_since_ms_ + ping_after_ms;
}

void RequestWindow::begin_wait(Now now) {
  waiting_since_ms_ = now.steady_ms;
  pinged_ = false;
  held_ = false;
}

}  // namespace bida::client
