#include "world/network.hpp"

namespace bida::sim {

Millis Pipe::send(std::string message) {
  if (severed_) return buffer_full_ ? no_time : world_.now();
  busy_until_ = std::max(busy_until_, world_.now());
  if (bytes_per_second_ > 0 && !world_.calm()) {
    busy_until_ += static_cast<Millis>(message.size()) * 1000 / bytes_per_second_;
  }
  packets_.push_back({busy_until_ + world_.dice.between(latency_, 2 * latency_), std::move(message)});
  if (reader_ != nullptr) reader_->no_later_than(next_arrival());
  return busy_until_;
}

std::optional<std::string> Pipe::receive() {
  if (next_arrival() > world_.now()) return std::nullopt;
  std::string message = std::move(packets_.front().message);
  packets_.pop_front();
  return message;
}

Millis Pipe::next_arrival() const {
  return packets_.empty() ? no_time : std::max(packets_.front().arrival, held_until_);
}

void Pipe::sever() {
  packets_.clear();
  severed_ = true;
  buffer_full_ = world_.dice.chance(0.3);
}

void Pipe::cut() {
  packets_.resize(world_.dice.below(packets_.size() + 1));
  close();
  severed_ = true;
}

}  // namespace bida::sim
