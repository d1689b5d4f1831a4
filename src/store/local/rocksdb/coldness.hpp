#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace bida::store {

/// Tells whether look-ups have lately waited for the device so often that it pays to find a batch's keys first and read
/// them together. Any thread may call it. Calls that overlap may lose a count, which a guess can bear.
class Coldness {
 public:
  /// Of a read from the tables.
  void note_read(std::chrono::nanoseconds duration) {
    if (duration >= device_read) ++slow_reads_;
  }

  /// `lookups` is how many there have been in all, whether memory or the tables answered them.
  bool is_cold(std::uint64_t lookups) {
    const std::uint64_t recent = lookups - judged_lookups_;
    const std::uint64_t slow = slow_reads_;
    if (slow >= telling_slow_reads || recent >= telling_slow_reads * lookups_per_slow_read) {
      is_cold_ = slow * lookups_per_slow_read >= recent;
      judged_lookups_ = lookups;
      slow_reads_ = 0;
    }
    return is_cold_;
  }

 private:
  /// A read from the kernel's cache takes a fraction of this, and one from an SSD longer.
  static constexpr std::chrono::microseconds device_read{80};
  /// Finding the keys costs about as much for this many look-ups as one wait for the device does.
  static constexpr std::uint64_t lookups_per_slow_read = 32;
  /// Fewer may just have lost the core to another thread.
  static constexpr std::uint64_t telling_slow_reads = 16;

  std::atomic<std::uint64_t> slow_reads_ = 0;
  std::atomic<std::uint64_t> judged_lookups_ = 0;
  std::atomic<bool> is_cold_ = false;
};

}  // namespace bida::store
