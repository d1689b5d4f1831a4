#pragma once

#include <atomic>
#include <cstddef>

#include "protocol/limits.hpp"

namespace bida::server {

/// Bounds what all connections together hold in buffers. Each has its own bound too, but there may be very many.
class MemoryBudget {
 public:
  /// One connection's part.
  class Share {
   public:
    explicit Share(MemoryBudget& budget) : budget_(budget) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { budget_.used_ -= counted_; }

    /// Notes what the connection holds now. False if it has grown while the budget is spent: end that connection. One
    /// that holds little is never refused, so greedy clients cannot crowd out the others.
    bool resize(std::size_t bytes) {
      const std::size_t counted = bytes > always_allowed_bytes ? bytes : 0;
      if (counted == counted_) return true;
      const bool grown = counted > counted_;
      const std::size_t used = budget_.used_ += counted - counted_;
      counted_ = counted;
      return !grown || used <= total_bytes;
    }

   private:
    MemoryBudget& budget_;
    std::size_t counted_ = 0;
  };

 private:
  static constexpr std::size_t total_bytes = 128 * protocol::mib;
  static constexpr std::size_t always_allowed_bytes = 16 * protocol::kib;

  std::atomic<std::size_t> used_ = 0;
};

inline protocol::Bye out_of_memory_bye() {
  return {protocol::ByeCode::unavailable, "the server's buffers are full; try again"};
}

}  // namespace bida::server
