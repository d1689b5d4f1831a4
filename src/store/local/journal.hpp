#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/local/index.hpp"

namespace bida::store {

/// Takes the commits that an index has staged to the disk. All that wait become one record, with one sync. Two records
/// are never under way together, so a power cut can tear only the last.
class Journal {
 public:
  Journal(Disk& disk, Index& index) : disk_(disk), index_(index) {}

  /// Forgets what is staged, and any failure. No sync() may be under way.
  void restart(std::uint64_t next_record);
  /// Adds a commit to the index, and to those that wait.
  void stage(std::string_view edits);
  [[nodiscard]] std::uint64_t unsynced_bytes() const { return unsynced_bytes_; }
  /// As Store::sync(), from any thread. Once it has failed it writes nothing until restart(), since the commits that
  /// were staged meanwhile rest on ones that may be lost.
  Mark sync();
  /// Only while nothing is staged.
  [[nodiscard]] std::uint64_t next_record() const { return next_record_; }

 private:
  Disk& disk_;
  Index& index_;
  std::atomic<std::uint64_t> unsynced_bytes_ = 0;

  std::mutex staging_;  ///< for the next two
  std::vector<std::string_view> waiting_;
  Mark staged_ = 0;

  std::mutex syncing_;  ///< for the rest; it is locked first
  std::uint64_t next_record_ = 0;
  std::optional<std::string> failure_;
  protocol::Buffer record_;
};

}  // namespace bida::store
