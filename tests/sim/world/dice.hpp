#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>

namespace bida::sim {

/// All the chance in a run (SplitMix64). The standard library's distributions differ between its implementations, and
/// a seed must replay anywhere.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) { state_ = bits(); }

  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ (mixed >> 30U)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94D049BB133111EB;
    return mixed ^ (mixed >> 31U);
  }

  std::uint64_t below(std::uint64_t end) { return bits() % end; }
  /// Both ends are included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(below(static_cast<std::uint64_t>(high - low + 1)));
  }
  bool chance(double probability) { return static_cast<double>(bits() >> 11U) * 0x1p-53 < probability; }

  template <class Items>
  auto& pick(Items& items) {
    return *std::next(std::begin(items), static_cast<std::ptrdiff_t>(below(std::size(items))));
  }
  template <class T>
  T one_of(std::initializer_list<T> items) {
    return pick(items);
  }

 private:
  std::uint64_t state_;
};

}  // namespace bida::sim
