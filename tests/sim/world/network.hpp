#pragma once

#include <deque>
#include <optional>
#include <string>

#include "world/world.hpp"

namespace bida::sim {

/// One direction of a WebSocket: whole messages, in order, after a delay.
class Pipe {
 public:
  explicit Pipe(World& world) : world_(world), latency_(world.dice.one_of<Millis>({1, 2, 10, 60})) {}

  /// That alarm rings when there is something to receive. Null for none.
  void wake(Alarm* reader) { reader_ = reader; }
  /// Gives the time at which the socket has taken all of it.
  Millis send(std::string message);
  /// The reader gets an empty message, after all that was sent.
  void close() { send({}); }
  std::optional<std::string> receive();
  [[nodiscard]] Millis next_arrival() const;

  /// Loses what is under way and all that follows, and tells nobody.
  void sever();
  /// The same, but the reader finds out.
  void cut();
  void hold_until(Millis time) { held_until_ = time; }
  void slow_down(Millis bytes_per_second) { bytes_per_second_ = bytes_per_second; }

 private:
  struct Packet {
    Millis arrival = 0;
    std::string message;
  };

  World& world_;
  Millis latency_;
  Millis bytes_per_second_ = 0;  ///< 0 is no limit
  Millis busy_until_ = 0;
  Millis held_until_ = 0;
  bool severed_ = false;
  bool buffer_full_ = false;
  std::deque<Packet> packets_;
  Alarm* reader_ = nullptr;
};

/// A connection between a device and a node.
struct Link {
  Link(World& world, std::uint64_t link_id) : id(link_id), up(world), down(world) {}

  std::uint64_t id;
  Pipe up;  ///< to the node
  Pipe down;
};

}  // namespace bida::sim
