#pragma once

#include <utility>
#include <vector>

#include "model/calls.hpp"

namespace bida::engine {

/// The calls that wait for a batch. A call is large, so it stays where it is while its batch runs.
class CallQueue {
 public:
  [[nodiscard]] std::size_t size() const { return calls_.size() - next_; }
  [[nodiscard]] bool empty() const { return size() == 0; }

  void push(model::Call&& call) { calls_.push_back(std::move(call)); }
  /// The first. It is valid until push() or free_taken().
  model::Call& take() { return calls_[next_++]; }

  /// Makes a call that was taken the first again. Several go back in the reverse of their order.
  void put_back(model::Call& call) {
    --next_;
    if (&calls_[next_] != &call) calls_[next_] = std::move(call);
  }

  void free_taken() {
    if (next_ < size()) return;
    calls_.erase(calls_.begin(), calls_.begin() + static_cast<std::ptrdiff_t>(next_));
    next_ = 0;
    if (calls_.empty() && calls_.capacity() > kept_calls) calls_.shrink_to_fit();
  }

 private:
  static constexpr std::size_t kept_calls = 32768;

  std::vector<model::Call> calls_;
  std::size_t next_ = 0;
};

}  // namespace bida::engine
