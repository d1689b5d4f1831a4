#pragma once

#include <optional>
#include <random>
#include <string>

#include "store/table.hpp"

namespace bida::test {

/// Random values for the records of chat::Tables, which it fills through their describe(). A seed gives the same ones
/// on every platform.
class RandomRecords {
 public:
  explicit RandomRecords(std::uint64_t seed);

  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  bool one_in(std::uint64_t times) { return below(times) == 0; }
  /// Of any size up to the largest that JSON holds exactly.
  std::uint64_t number();
  /// One of a few names that are hard to keep apart.
  std::string name();

  /// The bytes of a record of `table`. Some of its numbers are `likely_number`, if that is given.
  std::string value(const store::Table& table, std::optional<std::uint64_t> likely_number = std::nullopt);

 private:
  struct Filler;

  std::mt19937_64 random_;
  std::string small_bytes_;
};

}  // namespace bida::test
