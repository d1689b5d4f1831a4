#include "parties/lossy_bus.hpp"

namespace bida::sim {

LossyBus::LossyBus(World& world, Ends& ends, Listener listener)
    : world_(world),
      ends_(ends),
      name_(std::to_string(world.dice.bits())),
      listener_(std::move(listener)),
      alarm_(world, [this] { deliver(); }) {
  ends_.push_back(this);
}

void LossyBus::tell(std::set<std::string> LossyBus::*interest, bus::Notice notice) {
  if (notice.kind == bus::Notice::Kind::presence) notice.from = name_;
  for (LossyBus* other : ends_) {
    if (other == this || !(other->*interest).contains(notice.user)) continue;
    if (world_.strikes(Fault::notification_late)) other->arrive_at(world_.in(10, 8'000), notice);
    if (!world_.strikes(Fault::notification_lost)) {
      other->arrive_at(world_.now() + 1, notice);
    } else if (notice.kind == bus::Notice::Kind::profile) {
      // No engine looks for changed profiles by itself. It relies on the bus to say that notices may have been lost.
      other->arrive_at(world_.in(10, 3'000), {bus::Notice::Kind::wake_all});
    }
  }
}

void LossyBus::arrive_at(Millis time, const bus::Notice& notice) {
  arriving_.emplace(time, notice);
  alarm_.no_later_than(time);
}

void LossyBus::deliver() {
  while (!arriving_.empty() && arriving_.begin()->first <= world_.now()) {
    listener_(arriving_.extract(arriving_.begin()).mapped());
  }
  if (!arriving_.empty()) alarm_.set(arriving_.begin()->first);
}

}  // namespace bida::sim
