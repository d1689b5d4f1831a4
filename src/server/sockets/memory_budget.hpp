#pragma once

#include <atomic>
#include <cstddef>

#include "protocol/error.hpp"
#include "protocol/limits.hpp"

namespace bida::server {

/// Bounds what all connections together hold in buffers. Each has its own bound too, but there may be very many.
///
/// The greedy are refused first: sockets that have shown no token, then those that hold more than a page, and only then
/// the rest. One that holds little is never refused.
class MemoryBudget {
 public:
  /// One connection's part.
  class Share {
   public:
    explicit Share(MemoryBudget& budget) : budget_(budget) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { budget_.used_ -= counted_; }

    /// Notes what the connection holds now. False if it has grown when it may not: end that connection.
    bool resize(std::size_t bytes, bool stranger = false) {
      const std::size_t counted = bytes > little_bytes ? bytes : 0;
      if (counted == counted_) return true;
      const bool grown = counted > counted_;
      const std::size_t used = budget_.used_ += counted - counted_;
      counted_ = counted;
      return !grown || used <= (stranger ? total_for_strangers : bytes > modest_bytes ? total_for_large : total_bytes);
    }

   private:
    MemoryBudget& budget_;
    std::size_t counted_ = 0;
  };

  [[nodiscard]] std::size_t used_bytes() const { return used_; }

 private:
  static constexpr std::size_t little_bytes = 16 * protocol::kib;
  static constexpr std::size_t modest_bytes = 320 * protocol::kib;
  static constexpr std::size_t total_for_strangers = 32 * protocol::mib;
  static constexpr std::size_t total_for_large = 96 * protocol::mib;
  static constexpr std::size_t total_bytes = 192 * protocol::mib;

  std::atomic<std::size_t> used_ = 0;
};

inline protocol::Bye out_of_memory_bye() {
  return {protocol::ByeCode::unavailable, "the server's buffers are full; try again"};
}

}  // namespace bida::server
