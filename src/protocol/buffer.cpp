#include "protocol/buffer.hpp"

#include <algorithm>

namespace bida::protocol {

void Buffer::clear(std::size_t kept_bytes) {
  if (static_cast<std::size_t>(limit_ - begin_) > kept_bytes) {
    heap_.reset();
    begin_ = inline_.data();
    limit_ = begin_ + inline_bytes;
  }
  end_ = begin_;
}

void Buffer::grow(std::size_t bytes) {
  const std::size_t capacity = std::max(size() + bytes, 2 * static_cast<std::size_t>(limit_ - begin_));
  auto larger = std::make_unique_for_overwrite<char[]>(capacity);
  end_ = copy(larger.get(), view());
  heap_ = std::move(larger);
  begin_ = heap_.get();
  limit_ = begin_ + capacity;
}

}  // namespace bida::protocol
