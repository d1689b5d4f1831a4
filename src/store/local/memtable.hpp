#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "store/local/disk.hpp"
#include "store/local/edits.hpp"

namespace bida::store {

/// The journal's records between two checkpoints, in memory and made searchable. Keys and values are views of those
/// records, so taking one in copies it once, whole. It keeps each earlier value of a row too, and so can be read as it
/// was at any commit.
///
/// One thread changes it, and any may read it meanwhile. Once it takes no more records, one may run write_to().
class Memtable {
 public:
  struct Row {
    std::optional<std::string_view> value;  ///< nothing once erased
    Mark mark = 0;
    std::uint32_t earlier = 0;  ///< one more than the place of the row's previous value in earlier_rows_, or 0
    bool absent_below = false;

    /// It was inserted and erased again, so no table need ever see it.
    [[nodiscard]] bool is_void() const { return absent_below && !value; }
  };
  struct Run {
    std::string_view last_key;
    std::string_view entries;
    Mark mark = 0;
  };
  struct Log {
    std::vector<Run> runs;
    std::string_view trim_after;
    std::string_view trim_last;  ///< empty if nothing is to be trimmed
  };
  /// Which commits a reader sees.
  struct Moment {
    Mark mark = 0;
    Mark oldest_read = 0;  ///< no reader has an earlier moment, or ever will
  };
  using Scan = std::function<void(const Visitor&)>;
  /// Sees a run of a log, and says whether to go on.
  using RunVisitor = std::function<bool(std::string_view entries)>;

  /// It takes memory `block_bytes` at a time.
  explicit Memtable(std::size_t block_bytes) : block_bytes_(block_bytes) {}

  /// Gives its own copy of the record, which lasts until clear().
  std::string_view apply(std::string_view record, Mark mark);
  /// Empties it, and keeps its memory. Nobody may be reading it.
  void clear();
  /// About how many bytes of memory, and of work for a checkpoint, it amounts to.
  [[nodiscard]] std::uint64_t weight() const { return weight_; }

  [[nodiscard]] Peeked find(Space space, std::string_view key, Mark mark) const;
  /// Of a log's first entry. It is empty if there is none.
  [[nodiscard]] std::string_view first_key(std::string_view log, Mark mark) const;
  /// Visits the runs that hold a log's entries from `from` on. False if the visitor has stopped it.
  bool read_runs(std::string_view log, std::string_view from, Mark mark, const RunVisitor& visit) const;
  /// Visits the index rows of one table from `first` up to `end`: its own, and those others that `below` gives.
  void scan(std::string_view first, std::string_view end, Moment moment, const Scan& below, const Visitor& visit);

  /// `disk` holds all that came before this memtable.
  void write_to(TableWriter& out, Disk& disk) const;

 private:
  template <class Value>
  using ByKey = boost::unordered_flat_map<std::string_view, Value, std::hash<std::string_view>>;
  /// The keys of one table. Most tables are seldom scanned, so keys are put in order only for a scan.
  struct Order {
    std::vector<std::string_view> unsorted;
    /// Sorting can take long, so `sorted` has a mutex of its own, which apply() never needs. It is locked first.
    std::mutex sorting;
    std::set<std::string_view> sorted;
  };
  struct OwnRow {
    std::string_view key;
    std::optional<std::string_view> value;
  };

  std::string_view keep(std::string_view record);
  void set(Row& row, std::optional<std::string_view> value, Mark mark);
  void apply_to_row(Edits::Op op, std::string_view key, std::string_view value, Mark mark);
  void apply_to_log(Log& log, Edits::Op op, Run run);
  void apply_to_body(Edits::Op op, std::string_view key, std::string_view value, Mark mark);

  /// Null if the row was made later.
  [[nodiscard]] const Row* as_of(const Row* row, Mark mark) const;
  Order& sorted_order(char table);
  /// Some of the rows from `first` up to `end`; none only if there are none.
  std::vector<OwnRow> next_rows(Order& order, std::string_view first, std::string_view end, Moment moment);

  std::size_t block_bytes_;
  std::vector<std::vector<char>> blocks_;
  std::size_t filling_ = 0;  ///< the first block that may have room
  std::uint64_t weight_ = 0;

  mutable std::mutex mutex_;  ///< for all that follows
  ByKey<Row> rows_;
  ByKey<Log> logs_;
  ByKey<Row> new_bodies_;
  ByKey<Row> older_bodies_;
  std::deque<Row> earlier_rows_;
  std::map<char, Order> orders_;
};

}  // namespace bida::store
