#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <thread>

#include "server/metrics/metrics.hpp"

namespace bida::server {

/// The reserve on a disk of that size, unless another is chosen.
std::uint64_t default_reserve_bytes(std::uint64_t disk_bytes);

/// Keeps room on the data folder's disk for all that must work when there is none for new content: acknowledgements,
/// recalls, deletions, the store's own upkeep, and a restart.
///
/// It says when free space is down to the reserve, so that new content waits. Another program could still fill the
/// disk, so part of the reserve is held as a ballast file, which is given up when the disk is nearly full.
class DiskReserve {
 public:
  /// Without `bytes`, the reserve follows the disk's size. Make it before the store is opened: on a full disk it frees
  /// the room that opening needs.
  DiskReserve(std::filesystem::path folder, std::optional<std::uint64_t> bytes);

  /// Starts polling the disk's free space, on a thread of its own. The folder must exist by now.
  void watch();
  void show(Metrics& metrics) const;
  /// True while new content has to wait.
  [[nodiscard]] const std::atomic<bool>& reached() const { return reached_; }
  /// Whether so many bytes of a file would still leave messages some room above the reserve.
  [[nodiscard]] bool has_room_for_file(std::uint64_t bytes) const;
  /// Whether the search index may grow. It may borrow half of the reserve, so that erased words still leave it.
  [[nodiscard]] bool has_room_for_index() const { return !reached_ || free_bytes_ > reserve_bytes_ / 2; }
  /// Files can fill the disk faster than it is polled.
  void note_written(std::uint64_t bytes) { written_since_poll_ += bytes; }

 private:
  /// False if the disk cannot be asked.
  bool measure();
  void poll_disk();
  void take_ballast() const;
  [[nodiscard]] std::uint64_t ballast_held_bytes() const;

  std::filesystem::path folder_;
  std::filesystem::path ballast_;
  std::optional<std::uint64_t> chosen_bytes_;
  std::atomic<std::uint64_t> disk_bytes_ = 0;
  std::atomic<std::uint64_t> reserve_bytes_ = 0;
  std::atomic<std::uint64_t> free_bytes_ = 0;  ///< the ballast counts as free
  std::atomic<std::uint64_t> written_since_poll_ = 0;
  std::atomic<bool> low_ = false;
  std::atomic<bool> reached_ = false;
  std::jthread watcher_;
};

}  // namespace bida::server
