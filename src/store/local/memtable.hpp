#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "store/local/disk.hpp"
#include "store/local/edits.hpp"

namespace bida::store {

/// The journal's records between two checkpoints, in memory and made searchable. Keys and values are views of those
/// records, so taking one in copies it once, whole.
///
/// Once it takes no more records, another thread may run write_to() while its own thread goes on reading.
class Memtable {
 public:
  struct Row {
    std::optional<std::string_view> value;  ///< nothing once erased
    bool absent_below = false;
  };
  struct Run {
    std::string_view last_key;
    std::string_view entries;
  };
  struct Log {
    std::vector<Run> runs;
    std::string_view trim_after;
    std::string_view trim_last;  ///< empty if nothing is to be trimmed
  };
  using Scan = std::function<void(const Visitor&)>;

  /// It takes memory `block_bytes` at a time.
  explicit Memtable(std::size_t block_bytes) : block_bytes_(block_bytes) {}

  void apply(std::string_view record);
  /// Empties it, and keeps its memory.
  void clear();
  /// About how many bytes of memory, and of work for a checkpoint, it amounts to.
  [[nodiscard]] std::uint64_t weight() const { return weight_; }

  /// These two give null for what it says nothing about.
  [[nodiscard]] const Row* row(Space space, std::string_view key) const;
  [[nodiscard]] const Log* log(std::string_view name) const;
  /// Visits the index rows of one table from `first` up to `end`: its own, and those others that `below` gives.
  void scan(std::string_view first, std::string_view end, const Scan& below, const Visitor& visit);

  /// `disk` holds all that came before this memtable.
  void write_to(TableWriter& out, Disk& disk) const;

 private:
  template <class Value>
  using ByKey = boost::unordered_flat_map<std::string_view, Value, std::hash<std::string_view>>;
  /// The keys of one table. Most tables are seldom scanned, so keys are put in order only for a scan.
  struct Order {
    std::set<std::string_view> sorted;
    std::vector<std::string_view> unsorted;
  };

  std::string_view keep(std::string_view record);
  void apply_to_row(Edits::Op op, std::string_view key, std::string_view value);
  void apply_to_log(Log& log, Edits::Op op, std::string_view key, std::string_view value);
  void apply_to_body(Edits::Op op, std::string_view key, std::string_view value);

  std::size_t block_bytes_;
  std::vector<std::vector<char>> blocks_;
  std::size_t filling_ = 0;  ///< the first block that may have room
  ByKey<Row> rows_;
  ByKey<Log> logs_;
  ByKey<Row> new_bodies_;
  ByKey<Row> older_bodies_;
  std::map<char, Order> orders_;
  std::uint64_t weight_ = 0;
};

}  // namespace bida::store
