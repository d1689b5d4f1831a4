#include "delivery/waiting_frames.hpp"

#include <string_view>

namespace bida::delivery {

void WaitingFrames::push(const protocol::Json& frame, std::uint64_t arrival) {
  lines_.append(frame.dump()).append(1, '\n');
  arrivals_.push(arrival);
}

protocol::Json WaitingFrames::front() const {
  return protocol::Json::parse(std::string_view(lines_).substr(front_offset_, front_length())).value();
}

void WaitingFrames::pop() {
  front_offset_ += front_length() + 1;
  arrivals_.pop();
  if (2 * front_offset_ <= lines_.size()) return;
  lines_.erase(0, front_offset_);
  lines_.shrink_to_fit();
  front_offset_ = 0;
}

void WaitingFrames::clear() {
  lines_.clear();
  lines_.shrink_to_fit();
  front_offset_ = 0;
  arrivals_ = {};
}

}  // namespace bida::delivery
