#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/local/disk.hpp"

namespace bida::store {

class Memtable;

/// What a scan does at a damaged part of the tables.
enum class AtDamage : std::uint8_t {
  fail,
  pass_over,  ///< for queues of work, where a row that cannot be read must not hold up the others
};

/// All keys as they are after one commit: the tables on the disk, under two memtables of journal records in memory. The
/// newer memtable takes each commit. The older is being written to tables, and afterwards still saves reading them.
class IndexView {
 public:
  /// What a read does that needs a file.
  enum class AtFile : std::uint8_t {
    read,
    give_up,   ///< it throws Source::Incomplete
    rehearse,  ///< a row of the index counts as absent, and is added to `missed`; anything else is read
  };

  /// Valid until the calling thread's next call.
  std::optional<std::string_view> get(std::string_view key, Space space = Space::index);
  /// The same if it is in a memtable, and then valid until the next checkpoint starts.
  [[nodiscard]] std::optional<std::string_view> get_recent(std::string_view key, Space space) const;
  /// Visits the rows whose keys start with `prefix`, from `prefix + from` on. The visitor gets keys without the prefix.
  void scan(std::string_view prefix, std::string_view from, const Visitor& visit, AtDamage at_damage = AtDamage::fail);
  /// Visits a log's entries from the key `from` on.
  void read_log(std::string_view name, std::string_view from, const Visitor& visit);

  AtFile at_file = AtFile::read;
  std::vector<std::string> missed;

 private:
  friend class Index;

  explicit IndexView(Disk& disk) : disk_(disk) {}

  [[nodiscard]] Peeked recent(std::string_view key, Space space) const;
  Disk& files();

  Disk& disk_;
  std::shared_ptr<Memtable> newer_;
  std::shared_ptr<Memtable> older_;
  Mark mark_ = 0;
  Mark oldest_read_ = 0;  ///< no view has an earlier mark, or ever will
};

}  // namespace bida::store
