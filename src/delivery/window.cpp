#include "delivery/window.hpp"

#include <algorithm>

namespace bida::delivery {

using namespace model;

namespace {

constexpr unsigned max_repeats = 3;
/// All that a slow reader can make the server hold, unless one event is larger.
constexpr std::uint64_t fetch_bytes = 128 * protocol::kib;

}  // namespace

Window::Window(const protocol::Limits& limits, const protocol::StreamStart& start)
    : limits_(limits), head_(start.head), acked_pos_(start.cursor.pos), written_pos_(start.cursor.pos) {}

std::optional<Fetch> Window::poll_fetch() {
  const bool room = !full_ && sizes_.size() < limits_.window_events && unacked_bytes_ < limits_.window_bytes;
  if (fetching_ || !page_.sizes.empty() || !room) return std::nullopt;
  fetching_ = true;
  return Fetch{++fetch_serial_, pushed_pos(), limits_.window_events - sizes_.size(),
               std::min(fetch_bytes, limits_.window_bytes - unacked_bytes_)};
}

void Window::handle_events(Events events) {
  head_ = std::max(head_, events.head);
  if (!fetching_ || events.serial != fetch_serial_) return;
  fetching_ = false;
  page_ = std::move(events);
}

void Window::fill(FrameArray& array) {
  if (page_.sizes.empty()) return;
  for (; page_index_ < page_.sizes.size(); ++page_index_) {
    const std::uint32_t size = page_.sizes[page_index_];
    // What does not fit is fetched again later, so that no copy waits here while its message is recalled.
    full_ = !sizes_.empty() && unacked_bytes_ + size > limits_.window_bytes;
    if (full_) break;
    if (!array.add(std::string_view(page_.frames).substr(page_offset_, size))) return;
    page_offset_ += size + 1;
    sizes_.push(size);
    unacked_bytes_ += size;
  }
  drop_page();
}

void Window::handle_written(Instant now) {
  written_pos_ = pushed_pos();
  if (deadline_ == never) restart_timer(now);
}

bool Window::handle_ack(std::uint64_t pos, Instant now) {
  if (pos <= acked_pos_) return false;
  head_ = std::max(head_, pos);
  if (pos > pushed_pos()) start_over_at(pos);
  for (; acked_pos_ < pos; ++acked_pos_) unacked_bytes_ -= sizes_.pop();
  full_ = false;
  repeats_ = 0;
  restart_timer(now);
  return true;
}

bool Window::handle_timeout() {
  if (repeats_ == max_repeats) return false;
  ++repeats_;
  start_over_at(acked_pos_);
  return true;
}

void Window::restart_timer(Instant now) {
  const std::chrono::milliseconds timeout(limits_.ack_timeout_ms << repeats_);
  deadline_ = written_pos_ > acked_pos_ ? now + timeout : never;
}

void Window::stop_fetching() {
  fetching_ = false;
  drop_page();
}

void Window::start_over_at(std::uint64_t pos) {
  acked_pos_ = pos;
  written_pos_ = pos;
  sizes_ = {};
  unacked_bytes_ = 0;
  full_ = false;
  fetching_ = false;
  deadline_ = never;
  drop_page();
}

void Window::drop_page() {
  // Assigning an empty string would keep the old one's memory.
  const Events dropped = std::exchange(page_, {});
  page_index_ = 0;
  page_offset_ = 0;
}

}  // namespace bida::delivery
