#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace bida::delivery {

/// A queue that holds next to no memory while it is empty, as most connections' queues are. An empty std::deque holds
/// over 500 bytes.
template <class T>
class Fifo {
 public:
  [[nodiscard]] bool empty() const { return next_ == items_.size(); }
  [[nodiscard]] std::size_t size() const { return items_.size() - next_; }
  T& front() { return items_[next_]; }
  [[nodiscard]] const T& front() const { return items_[next_]; }
  auto begin() { return items_.begin() + static_cast<std::ptrdiff_t>(next_); }
  auto end() { return items_.end(); }
  void push(T item) { items_.push_back(std::move(item)); }

  T pop() {
    T item = std::move(items_[next_++]);
    if (next_ >= size()) {
      items_.erase(items_.begin(), items_.begin() + static_cast<std::ptrdiff_t>(std::exchange(next_, 0)));
      if (items_.empty() && items_.capacity() * sizeof(T) > kept_bytes) items_.shrink_to_fit();
    }
    return item;
  }

 private:
  static constexpr std::size_t kept_bytes = 1024;

  std::vector<T> items_;
  std::size_t next_ = 0;
};

}  // namespace bida::delivery
