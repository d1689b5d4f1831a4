#pragma once

#include <string>
#include <string_view>

#include "delivery/fifo.hpp"

namespace bida::delivery {

/// One WebSocket message being filled: a JSON array that stops at 32 KiB, or at one frame if that is larger.
class FrameArray {
 public:
  /// False if there is no room for it.
  bool add(std::string_view frame);
  /// Makes room at once for about this many bytes of frames.
  void expect(std::size_t bytes);
  /// Empty if no frame was added.
  std::string take();

 private:
  std::string text_;
};

/// The frames that wait for the socket and are not events: answers, `welcome`, typing and presence.
class Outgoing {
 public:
  void push(std::string frame);
  /// Moves frames from the front for as long as they fit.
  void fill(FrameArray& array);

  [[nodiscard]] bool empty() const { return frames_.empty(); }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  /// The client is not reading: add nothing that can wait or be dropped.
  [[nodiscard]] bool backed_up() const;

 private:
  Fifo<std::string> frames_;
  std::size_t bytes_ = 0;
};

}  // namespace bida::delivery
