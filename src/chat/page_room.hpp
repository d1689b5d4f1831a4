#pragma once

#include <string>

#include "protocol/json.hpp"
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

/// A page of one of the back end's lists, which ends at its `limit` or when its bytes run out.
class ListPage {
 public:
  ListPage(const protocol::Limits& limits, std::uint64_t limit) : room_(limits), limit_(limit) {}

  /// False if the page is full without it.
  bool add(const std::string& item) {
    if (items_.count() == limit_ || !room_.take(item)) return false;
    items_.add(item);
    return true;
  }

  /// The fields of the answer.
  std::string fields(std::string_view name, std::string_view next = {}) {
    protocol::ObjectWriter out;
    out.json(name, items_.take());
    if (!next.empty()) out.string("next", next);
    return out.take_fields();
  }

 private:
  PageRoom room_;
  std::uint64_t limit_;
  protocol::ArrayWriter items_;
};

}  // namespace bida::chat
