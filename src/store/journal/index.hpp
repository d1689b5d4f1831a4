#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "store/journal/disk.hpp"

namespace bida::store {

/// One commit's changes to the index. Its bytes are that commit's journal record.
///
/// The index has rows, and logs: runs of entries whose keys only ascend, such as an inbox. A log is written in chunks,
/// each under the log's name followed by its last entry's key, so a seek for any key finds the chunk that holds it.
class Edits {
 public:
  enum class Op : std::uint8_t { put, insert, erase, open_log, append, trim };

  void put(std::string_view key, std::string_view value) { add(Op::put, key, value); }
  /// A put of a key that is known to be absent. If it is erased before the next checkpoint, the disk never sees it.
  void insert(std::string_view key, std::string_view value) { add(Op::insert, key, value); }
  void erase(std::string_view key) { add(Op::erase, key, {}); }

  /// Names the log for the appends and trims that follow.
  void open_log(std::string_view name) { add(Op::open_log, name, {}); }
  void append(std::string_view key, std::string_view value) { add(Op::append, key, value); }
  /// Frees the entries above `after`, up to `last`. Some stay readable until the rest of their chunk is trimmed too.
  void trim(std::string_view after, std::string_view last) { add(Op::trim, after, last); }

  /// Empties it, and keeps its memory for the next commit unless that is much.
  void clear();
  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  void add(Op op, std::string_view key, std::string_view value);

  std::string bytes_;
};

/// The index as it is now: what the disk held at the last checkpoint, under the journal's edits since, which are held
/// in memory. Writing each commit's keys straight to the disk would cost far more, since they are scattered. Here a
/// row that changes a thousand times, or a thousand entries of a log, reach the disk as a few keys in sorted order.
class Index {
 public:
  explicit Index(Disk& disk) : disk_(disk) {}

  /// Valid until the next call.
  std::optional<std::string_view> get(std::string_view key);
  /// Visits the rows whose keys start with `prefix`, from `prefix + from` on. The visitor gets keys without the prefix.
  void scan(std::string_view prefix, std::string_view from, const Visitor& visit);
  /// Visits a log's entries from the key `from` on.
  void read_log(const std::string& name, std::string_view from, const Visitor& visit);

  /// Takes in a journal record that is durable.
  void apply(std::string_view edits);
  /// About how many bytes of memory, and of work for a checkpoint, the edits since the last one amount to.
  [[nodiscard]] std::uint64_t weight() const { return weight_; }
  /// Stages all that is held in memory on the disk. Once that is committed, call forget().
  void stage_checkpoint();
  void forget();

 private:
  struct Row {
    std::optional<std::string> value;  ///< nothing once erased
    bool absent_on_disk = false;
  };
  struct Chunk {
    std::string entries;
    std::string last_key;
  };
  struct Tail {
    std::string first_key;
    std::vector<Chunk> chunks;
    std::string trim_after;
    std::string trim_last;  ///< empty if nothing is to be trimmed
  };

  void apply_to_row(Edits::Op op, std::string_view key, std::string_view value);
  void apply_to_log(Tail& tail, Edits::Op op, std::string_view key, std::string_view value);
  void stage_log(const std::string& name, const Tail& tail);

  Disk& disk_;
  using Rows = std::map<std::string, Row, std::less<>>;
  Rows rows_;
  /// The same rows again, since most reads and edits name one key, and a walk down the tree misses the cache at each
  /// step.
  std::unordered_map<std::string_view, Rows::iterator> rows_by_key_;
  std::unordered_map<std::string, Tail> tails_;
  std::uint64_t weight_ = 0;
};

}  // namespace bida::store
