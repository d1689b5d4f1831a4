#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "store/changes.hpp"
#include "store/source.hpp"

namespace bida::store {

/// A row, or a range of rows, that is to be fetched.
struct Read {
  const Table* table = nullptr;
  Range range;  ///< of a single row, `from` is its item
  bool is_single = false;
};

/// A Source for a store where a read is slow and many at once are not much slower. It remembers what it has fetched, so
/// it is for as long as that cannot change, and it rehearses work as source.hpp describes.
class ReadCache : public Source {
 public:
  using Rows = std::vector<std::pair<std::string, std::string>>;  ///< items and values, ascending
  using Work = std::function<void(std::size_t index)>;

  /// Runs `work` for each index until it has missed nothing. Outside of this, a read is fetched at once and by itself.
  void run(std::vector<std::size_t> indexes, const Work& work);
  /// Runs it once, and says whether that run has missed nothing. It fetches nothing.
  bool try_run(std::size_t index, const Work& work);
  /// Remembers the rows that `changes` have written, as if it had fetched them. Nothing else may be in the cache.
  void remember(const Changes& changes);

  std::optional<std::string_view> get(const Table& table, std::string_view owner, std::string_view item) override;
  void scan(const Table& table, const Range& range, const Visitor& visit) override;
  std::uint64_t next_number() override;
  [[nodiscard]] bool has_missed() const override { return has_missed_; }

 protected:
  /// Fetches rows, and tells remember() about them. With `needed` it must fetch all of `reads`. Without, they come from
  /// a rehearsal, and it may put off any of them, though not all.
  virtual void fetch(std::vector<Read> reads, bool needed) = 0;
  virtual std::uint64_t take_number() = 0;

  /// `rows` are all that the read has found.
  void remember(const Read& read, Rows rows);
  /// The row is fetched when it is next read, without another rehearsal.
  void fetch_on_demand(const Read& read);

 private:
  struct KnownRow {
    std::optional<std::string> value;
    bool on_demand = false;
  };
  /// All of an owner's rows from the item `from` up to but not including `to`, which is empty if there is no bound.
  struct Stretch {
    std::string from;
    std::string to;
    Rows rows;

    [[nodiscard]] Rows::const_iterator find(std::string_view item) const;
    [[nodiscard]] bool covers(const Range& range) const;
  };

  static std::string key_of(const Table& table, std::string_view owner, std::string_view item = {});
  [[nodiscard]] const Stretch* find_stretch(const Table& table, const Range& range) const;
  void miss(Read read);

  std::unordered_map<std::string, KnownRow> rows_;
  std::unordered_map<std::string, std::deque<Stretch>> stretches_;  ///< by table and owner
  bool is_rehearsing_ = false;
  bool has_missed_ = false;
  std::vector<Read> missed_;                     ///< in the order in which the work came to them
  std::unordered_set<std::string> missed_keys_;  ///< to list each of those once
  /// Each run is given the same numbers again, so that rehearsals use none up.
  std::vector<std::uint64_t> numbers_;
  std::size_t numbers_given_ = 0;
};

}  // namespace bida::store
