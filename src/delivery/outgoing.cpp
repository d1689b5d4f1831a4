#include "delivery/outgoing.hpp"

#include <algorithm>

#include "protocol/limits.hpp"

namespace bida::delivery {
namespace {

constexpr std::size_t array_bytes = 32 * protocol::kib;
constexpr std::size_t backed_up_bytes = 64 * protocol::kib;
/// The bracket or comma before a frame, and the bracket after the last.
constexpr std::size_t punctuation_bytes = 2;

}  // namespace

bool FrameArray::add(std::string_view frame) {
  if (!text_.empty() && text_.size() + frame.size() + punctuation_bytes > array_bytes) return false;
  text_ += text_.empty() ? '[' : ',';
  text_ += frame;
  return true;
}

void FrameArray::expect(std::size_t bytes) {
  if (bytes > 0) text_.reserve(std::min(bytes + punctuation_bytes, array_bytes));
}

std::string FrameArray::take() {
  if (!text_.empty()) text_ += ']';
  return std::exchange(text_, {});
}

void Outgoing::push(std::string frame) {
  bytes_ += frame.size() + 1;
  frames_.push(std::move(frame));
}

void Outgoing::fill(FrameArray& array) {
  while (!frames_.empty() && array.add(frames_.front())) bytes_ -= frames_.pop().size() + 1;
}

bool Outgoing::backed_up() const {
  return bytes_ > backed_up_bytes;
}

}  // namespace bida::delivery
