#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "store/local/edits.hpp"
#include "store/local/index_view.hpp"

namespace bida::store {

/// How bodies, the rows of the table of blobs, are laid out under their keys.
///
/// A key costs RocksDB far more than a short body's bytes do, so bodies are stored in blocks: one key holds the 16
/// whose ids differ only in their last four bits. A long body has a key of its own, and an empty place in its block.
class Bodies {
 public:
  static constexpr std::uint64_t per_block = 16;
  using Slots = std::array<std::string_view, per_block>;
  using Added = std::vector<std::pair<std::uint64_t, std::string_view>>;  ///< ascending
  using Erased = std::map<std::uint64_t, std::string_view>;               ///< what is to be left of each

  explicit Bodies(IndexView& index) : index_(index) {}

  /// Valid until the next call.
  std::string_view get(std::uint64_t id);
  /// Adds new and erased bodies to a commit. New ones start in a block that no earlier commit used.
  void edit(Edits& edits, const Added& added, const Erased& erased);
  /// Whenever the index has started a checkpoint or forgotten.
  void forget() { last_block_ = {}; }

  static Slots slots_of(std::string_view block);
  /// The keys of the bodies from `first` to `last`, which begin and end blocks, lie between these two.
  static std::string lowest_key(std::uint64_t first);
  static std::string highest_key(std::uint64_t last);

 private:
  /// Valid until the next call.
  std::string_view block(std::uint64_t number);
  void erase(Edits& edits, const Erased& erased);

  IndexView& index_;
  /// The block read last, whose other bodies are likely to be next. Empty if there is none.
  std::string_view last_block_;
  std::string copy_;  ///< of that block, if it came from a table
  std::uint64_t last_number_ = 0;
};

}  // namespace bida::store
