#pragma once

#include <array>
#include <atomic>
#include <stop_token>
#include <string>
#include <string_view>

#include "store/local/disk.hpp"
#include "store/local/record_cache.hpp"

namespace bida::store {

/// Which of a Disk's index rows are in memory. Any thread may call it.
///
/// The **resident** tables are those that nearly every write reads. They are loaded when the disk is opened, and every
/// row of theirs that a checkpoint writes is kept. So while they fit, not even a key that they lack is looked for in a
/// file. A row of any other table is kept once it has been read, in a smaller cache where it pushes no resident row
/// out. Runs of logs are only ever scanned, and so never enter.
class CachedRows {
 public:
  /// `resident_codes` has the first byte of the keys of each resident table.
  CachedRows(std::string resident_codes, std::uint64_t capacity_bytes);

  /// The result's value is a view of `buffer`.
  Peeked find(std::string_view key, std::string& buffer);
  /// What the tables hold for a key that find() did not know. No checkpoint may have written it meanwhile.
  void note_read(std::string_view key, RecordCache::Value value);
  /// What a checkpoint writes.
  void note_written(std::string_view key, RecordCache::Value value);
  /// Scans the resident tables until they are in memory, the cache is full or a scan fails. Checkpoints may run.
  void load(Disk& disk, const std::stop_token& stop);
  /// No other call may be under way.
  void clear();

  [[nodiscard]] std::uint64_t bytes() const { return resident_.bytes() + others_.bytes(); }

 private:
  enum class Keeping : std::uint8_t {
    nothing,  ///< no row has been read, so a checkpoint has none to update
    rows_read,
    resident,
    resident_and_loaded,
  };

  std::atomic<Keeping>& keeping_of(char code) { return keeping_.at(static_cast<unsigned char>(code)); }

  std::string resident_codes_;
  RecordCache resident_;
  RecordCache others_;
  std::array<std::atomic<Keeping>, 256> keeping_{};
};

}  // namespace bida::store
