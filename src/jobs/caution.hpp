#pragma once

#include <algorithm>
#include <cstddef>

namespace bida::jobs {

/// How a job that goes in steps gets past damaged data. A step that meets some is halved until it is one item long, so
/// that all before the damage is done as usual. Then it counts the failures at that item, and the job leaves out more
/// of it with each.
class Caution {
 public:
  explicit Caution(std::size_t most_items) : most_items_(most_items), items_(most_items) {}

  /// How many items the next step may take.
  [[nodiscard]] std::size_t items() const { return items_; }
  /// How often the next item has failed by itself.
  [[nodiscard]] unsigned failures() const { return failures_; }

  /// A step of `items` has met damage.
  void narrow(std::size_t items) {
    if (items <= 1) ++failures_;
    items_ = std::max<std::size_t>(items / 2, 1);
  }

  /// A step is done, or its item has been left out.
  void widen() {
    items_ = std::min(items_ * 2, most_items_);
    failures_ = 0;
  }

 private:
  std::size_t most_items_;
  std::size_t items_;
  unsigned failures_ = 0;
};

}  // namespace bida::jobs
