#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>

#include "model/changes.hpp"
#include "store/journal/disk.hpp"

namespace bida::store {

/// The bodies on the disk, and a bounded cache of those committed last, which live connections are about to read.
///
/// A key costs RocksDB far more than a short body's bytes do, so bodies are stored in blocks: one key holds the 16
/// whose ids differ only in their last four bits. A long body has a key of its own, and an empty place in its block.
class Bodies {
 public:
  static constexpr std::uint64_t per_block = 16;

  Bodies(Disk& disk, std::size_t cache_bytes) : disk_(disk), cache_bytes_(cache_bytes) {}

  /// Valid until the next call.
  std::string_view get(model::BodyId id);

  /// Stages new and erased bodies for the disk's next commit. New ones start in a block that no earlier commit used.
  /// If that commit fails, call forget() before the next get().
  void stage(const model::Changes& changes);
  void forget();

  /// The keys of the bodies from `first` to `last`, which begin and end blocks, lie between these two.
  static std::string lowest_key(model::BodyId first);
  static std::string highest_key(model::BodyId last);

 private:
  using Slots = std::array<std::string_view, per_block>;

  /// Valid until the next call.
  std::string_view block(std::uint64_t number);
  std::string* cached(std::uint64_t number);
  void cache(std::uint64_t number, std::string bytes);
  void stage_erasures(const std::map<model::BodyId, std::string>& erased);

  Disk& disk_;
  std::size_t cache_bytes_;
  std::size_t cached_bytes_ = 0;
  std::deque<std::pair<std::uint64_t, std::string>> recent_;  ///< by block number, ascending
  std::pair<std::uint64_t, std::string> last_read_;           ///< its neighbours are likely to be next
};

}  // namespace bida::store
