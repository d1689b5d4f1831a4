#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "store/local/disk.hpp"

namespace bida::store {

class Memtable;

/// What a scan does at a damaged part of the tables.
enum class AtDamage : std::uint8_t {
  fail,
  pass_over,  ///< for queues of work, where a row that cannot be read must not hold up the others
};

/// All keys as they are now: the tables on the disk, under two memtables of journal records in memory. The newer
/// memtable takes each commit. The older is being written to tables, and afterwards still saves reading them.
class Index {
 public:
  /// Sees a run of a log, and says whether to go on.
  using RunVisitor = std::function<bool(std::string_view entries)>;

  /// A memtable is full at a weight of `memtable_bytes`.
  Index(Disk& disk, std::uint64_t memtable_bytes);

  /// Valid until the next call.
  std::optional<std::string_view> get(std::string_view key, Space space = Space::index);
  /// The same if it is in memory, and then valid until the next checkpoint starts.
  [[nodiscard]] std::optional<std::string_view> get_recent(std::string_view key, Space space) const;
  /// Visits the rows whose keys start with `prefix`, from `prefix + from` on. The visitor gets keys without the prefix.
  void scan(std::string_view prefix, std::string_view from, const Visitor& visit, AtDamage at_damage = AtDamage::fail);
  /// Visits a log's entries from the key `from` on.
  void read_log(std::string_view name, std::string_view from, const Visitor& visit);

  /// Takes in a journal record that is durable.
  void apply(std::string_view record);
  [[nodiscard]] bool checkpoint_due() const;
  /// Waits for the last checkpoint, and starts one of all that has been applied since.
  void start_checkpoint(OldJournal old_journal);
  /// No checkpoint may be under way.
  void forget();

 private:
  /// Visits the runs that hold a log's entries from `from` on. The first may start with earlier entries.
  void read_runs(std::string_view name, std::string_view from, const RunVisitor& visit);
  [[nodiscard]] const std::optional<std::string_view>* recent(std::string_view key, Space space) const;

  Disk& disk_;
  std::uint64_t memtable_bytes_;
  std::shared_ptr<Memtable> newer_;
  std::shared_ptr<Memtable> older_;
};

}  // namespace bida::store
