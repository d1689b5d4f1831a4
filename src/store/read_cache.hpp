#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <functional>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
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
  using FoundRow = std::pair<std::string_view, std::string_view>;  ///< an item and its value
  using Rows = std::vector<FoundRow>;                              ///< ascending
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

  /// Gives a copy that lasts as long as the cache.
  std::string_view keep(std::string_view bytes);
  /// `rows` are all that the read has found. Their bytes are not copied, so they come from keep().
  void remember(const Read& read, std::span<const FoundRow> rows);
  /// The row is fetched when it is next read, without another rehearsal.
  void fetch_on_demand(const Read& read);

 private:
  struct Key {
    char table = 0;
    std::string_view owner;
    std::string_view item;

    bool operator==(const Key&) const = default;
  };
  struct KeyHash {
    std::size_t operator()(const Key& key) const;
  };
  struct KnownRow {
    enum class State : std::uint8_t { missed, on_demand, fetched };

    State state = State::missed;
    std::uint32_t listed_for_fetch = 0;  ///< the value of next_fetch_ when it was last added to missed_
    std::optional<std::string_view> value;
  };
  /// All of an owner's rows from the item `from` up to but not including `to`, which is empty if there is no bound.
  struct Stretch {
    std::string from;
    std::string to;
    Rows rows;

    [[nodiscard]] Rows::const_iterator find(std::string_view item) const;
    [[nodiscard]] bool covers(std::string_view first, std::string_view end, std::size_t limit) const;
  };

  template <class Value>
  using Map = boost::unordered_flat_map<Key, Value, KeyHash>;

  /// Adds the entry if it is missing, which may move the others.
  template <class Value>
  Value& entry(Map<Value>& map, const Key& key);
  [[nodiscard]] const Stretch* find_stretch(const Table& table, std::string_view owner, std::string_view from,
                                            std::string_view to, std::size_t limit) const;

  /// A batch reads tens of thousands of small rows, and they all go at once.
  std::pmr::monotonic_buffer_resource memory_;
  Map<KnownRow> rows_;
  Map<std::vector<Stretch>> stretches_;  ///< by table and owner
  bool is_rehearsing_ = false;
  bool has_missed_ = false;
  std::vector<Read> missed_;                       ///< in the order in which the work came to them
  std::unordered_set<std::string> missed_ranges_;  ///< to list each of those once
  std::uint32_t next_fetch_ = 1;
  /// Each run is given the same numbers again, so that rehearsals use none up.
  std::vector<std::uint64_t> numbers_;
  std::size_t numbers_given_ = 0;
};

}  // namespace bida::store
