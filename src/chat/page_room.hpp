#pragma once

#include <string>

#include "protocol/limits.hpp"

namespace bida::chat {

/// Counts a page's bytes. The first item always fits.
class PageRoom {
 public:
  explicit PageRoom(const protocol::Limits& limits) : limit_(limits.page_bytes - page_frame_bytes) {}

  bool take(const std::string& item) {
    if (used_ > 0 && used_ + item.size() + 1 > limit_) return false;
    used_ += item.size() + 1;
    return true;
  }

 private:
  /// Room in a page for the frame around its items.
  static constexpr std::uint64_t page_frame_bytes = 512;

  std::uint64_t limit_;
  std::uint64_t used_ = 0;
};

}  // namespace bida::chat
