#pragma once

#include <map>
#include <set>
#include <string>

#include "store/store.hpp"

namespace bida::test {

/// What a store must hold in every table of chat::schema() after a run of commits, kept in the plainest way.
class ModelStore {
 public:
  /// Values by item.
  using Rows = std::map<std::string, std::string>;

  /// One owner's part of a table. A table without owners has one, whose owner is empty.
  struct Part {
    Rows rows;
    std::set<std::string> mentioned;  ///< each item that a change has named, whether or not it is there now
    std::uint64_t trimmed_to = 0;     ///< the rows up to this number are gone, though a store may still show them
  };
  using Parts = std::map<std::string, Part>;

  void apply(const store::Changes& changes);
  /// Makes difference() look for what `changes` would have added, too.
  void expect_absent(const store::Changes& changes);
  /// Takes over the numbers that a store has given to the new rows of numbered queues, so that those can be erased.
  void learn_numbers(store::Store& actual);

  /// Makes every kind of read of every table, and describes the first that is wrong. Empty if none is.
  [[nodiscard]] std::string difference(store::Store& actual) const;
  /// The same with the reads of a transaction.
  [[nodiscard]] std::string difference_in_transaction(store::Store& actual) const;

  [[nodiscard]] const Parts& parts(const store::Table& table) const;
  [[nodiscard]] const Part& part(const store::Table& table, const std::string& owner = "") const;

 private:
  enum class Call : std::uint8_t { read, transact };
  enum class Reads : std::uint8_t { gets, whole_scans, limited_scans, bounded_scans };

  [[nodiscard]] std::string first_wrong_read(store::Store& actual, Call call) const;
  [[nodiscard]] std::string first_wrong_read(store::Source& actual, Call call, Reads reads) const;

  std::map<char, Parts> tables_;  ///< by code
  std::uint64_t numbers_made_up_ = 0;
};

/// Bytes other than letters and digits are written as `%` and two hexadecimal digits.
std::string escaped(std::string_view bytes);

}  // namespace bida::test
