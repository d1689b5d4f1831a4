#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "bench/link.hpp"

namespace bida::bench {

/// What every text of a benchmark says about itself.
struct Stamp {
  static constexpr std::size_t min_text_bytes = 48;

  std::uint64_t sender = 0;
  std::uint64_t number = 0;  ///< counts that sender's messages from 0
  Clock::time_point due;     ///< when it was to be sent, which latency is measured from

  /// Makes `text` this stamp, padded to `bytes`.
  void write(std::string& text, std::size_t bytes) const;
  /// Throws if `text` is not whole.
  static Stamp read(std::string_view text, std::size_t bytes);
};

/// Throws unless `stamp` is the message that its receiver expects next from that sender, then expects the one after.
void check_next(std::uint64_t& expected, const Stamp& stamp);
/// Throws: some confirmed or sent messages never came.
[[noreturn]] void fail_lost(std::uint64_t missing);

}  // namespace bida::bench
