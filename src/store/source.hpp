#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/error.hpp"
#include "store/table.hpp"

namespace bida::store {

/// Sees a key, or the item of one, and its value. Both are valid during the call. It says whether to go on.
using Visitor = std::function<bool(std::string_view key, std::string_view value)>;

/// The first `limit` of one owner's rows, from the item `from` up to but not including `to`.
struct Range {
  std::string owner;
  std::string from;
  std::string to;  ///< empty if there is no such bound
  std::size_t limit = SIZE_MAX;
};

/// The reading side of a store. It shows whole commits and nothing else. One thread calls it at a time, and any call
/// may throw Failure.
///
/// A store across a network learns what some work reads by a **rehearsal**: it runs the work, answers each read that it
/// has not fetched yet as if the row were absent, and throws the outcome away. It then fetches all of those rows
/// together and runs the work again, until a run has missed nothing. So work must be fit to run more than once, and
/// must check what it takes for granted about stored rows with expect().
class Source {
 public:
  static constexpr std::size_t hash_key_bytes = 16;

  /// Ends a run that cannot go on without the rows that it has missed.
  struct Incomplete {};

  virtual ~Source() = default;

  /// The row's value, which is valid until the next call.
  virtual std::optional<std::string_view> get(const Table& table, std::string_view owner, std::string_view item) = 0;
  /// Visits the rows in ascending order. Of this Source, `visit` may only get() blobs.
  virtual void scan(const Table& table, const Range& range, const Visitor& visit) = 0;

  /// A number for a body or a chat: above 0, above the last one given, and unlike any that is stored.
  virtual std::uint64_t next_number() = 0;
  /// The random key under which this store's request hashes are made.
  virtual std::string_view hash_key() = 0;

  /// Whether this run of the work has missed a row, and so is a rehearsal.
  [[nodiscard]] virtual bool has_missed() const { return false; }

  /// protocol::invariant(), for something that holds only if no row was missed.
  void expect(bool holds, const char* what) const {
    if (holds) return;
    if (has_missed()) throw Incomplete();
    protocol::fail_invariant(what);
  }
};

}  // namespace bida::store
