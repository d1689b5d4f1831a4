#pragma once

#include <cstdint>
#include <string>

#include "delivery/fifo.hpp"
#include "protocol/json.hpp"

namespace bida::delivery {

/// A queue of frames that are held back. They are kept as text, so they take no more memory than they did on the wire.
class WaitingFrames {
 public:
  /// `arrival` numbers the connection's frames, so that two queues can be merged in the order sent.
  void push(const protocol::Json& frame, std::uint64_t arrival);
  void pop();
  void clear();

  [[nodiscard]] bool empty() const { return arrivals_.empty(); }
  [[nodiscard]] std::size_t size() const { return arrivals_.size(); }
  [[nodiscard]] protocol::Json front() const;
  [[nodiscard]] std::uint64_t front_arrival() const { return arrivals_.front(); }
  /// The length of the frames that wait.
  [[nodiscard]] std::size_t frame_bytes() const { return lines_.size() - front_offset_; }
  /// The memory in use, which includes frames that have left and whose room is not freed yet.
  [[nodiscard]] std::size_t held_bytes() const { return lines_.size(); }

 private:
  [[nodiscard]] std::size_t front_length() const { return lines_.find('\n', front_offset_) - front_offset_; }

  std::string lines_;  ///< one frame to a line
  std::size_t front_offset_ = 0;
  Fifo<std::uint64_t> arrivals_;
};

}  // namespace bida::delivery
