#pragma once

#include <cstdint>
#include <optional>

#include "delivery/fifo.hpp"
#include "delivery/outgoing.hpp"
#include "model/calls.hpp"
#include "model/time.hpp"

namespace bida::delivery {

/// One device's place in its inbox: what it has acknowledged, what has been pushed since, and when to push again.
///
/// It keeps positions and sizes, not events. Pushing again means going back to the acknowledged position and fetching
/// from there, just as catch-up does.
class Window {
 public:
  Window(const protocol::Limits& limits, const protocol::StreamStart& start);

  /// The highest position that is known to exist.
  [[nodiscard]] std::uint64_t head() const { return head_; }
  [[nodiscard]] std::size_t buffered_bytes() const { return page_.frames.size(); }
  [[nodiscard]] std::size_t unacked_events() const { return sizes_.size(); }

  /// The fetch to ask of the engine, if one is needed now.
  std::optional<model::Fetch> poll_fetch();
  void handle_events(model::Events events);
  /// Moves fetched events into `array`, as far as it and the window have room.
  void fill(FrameArray& array);
  /// The socket has taken all that fill() gave.
  void handle_written(model::Instant now);
  /// `pos` exists. Says whether that is progress.
  bool handle_ack(std::uint64_t pos, model::Instant now);

  [[nodiscard]] model::Instant deadline() const { return deadline_; }
  /// Call it at deadline(). It goes back to push again, or gives false once that has failed too often.
  bool handle_timeout();
  /// Gives the device its full time again, after a pause in which its acknowledgements were not read.
  void restart_timer(model::Instant now);
  /// For a connection that is ending: frees the events that were fetched, and ignores those that are on their way.
  void stop_fetching();

 private:
  [[nodiscard]] std::uint64_t pushed_pos() const { return acked_pos_ + sizes_.size(); }
  void start_over_at(std::uint64_t pos);
  void drop_page();

  const protocol::Limits& limits_;
  std::uint64_t head_;
  std::uint64_t acked_pos_;
  std::uint64_t written_pos_;
  Fifo<std::uint32_t> sizes_;  ///< of the events pushed and not acknowledged
  std::uint64_t unacked_bytes_ = 0;
  bool full_ = false;  ///< the next event is too large for what is left

  model::Events page_;  ///< fetched, and pushed up to the two offsets below
  std::size_t page_index_ = 0;
  std::size_t page_offset_ = 0;
  std::uint64_t fetch_serial_ = 0;
  bool fetching_ = false;

  model::Instant deadline_ = model::never;
  unsigned repeats_ = 0;
};

}  // namespace bida::delivery
