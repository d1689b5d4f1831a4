#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/changes.hpp"
#include "store/local/edits.hpp"
#include "store/local/index.hpp"

namespace bida::store {

/// How bodies are laid out under their keys.
///
/// A key costs RocksDB far more than a short body's bytes do, so bodies are stored in blocks: one key holds the 16
/// whose ids differ only in their last four bits. A long body has a key of its own, and an empty place in its block.
class Bodies {
 public:
  static constexpr std::uint64_t per_block = 16;
  using Slots = std::array<std::string_view, per_block>;

  explicit Bodies(Index& index) : index_(index) {}

  /// Valid until the next call.
  std::string_view get(model::BodyId id);
  /// Adds new and erased bodies to a commit. New ones start in a block that no earlier commit used.
  void edit(Edits& edits, const model::Changes& changes);
  /// Whenever the index has started a checkpoint or forgotten.
  void forget() { last_block_ = {}; }

  static Slots slots_of(std::string_view block);
  /// The keys of the bodies from `first` to `last`, which begin and end blocks, lie between these two.
  static std::string lowest_key(model::BodyId first);
  static std::string highest_key(model::BodyId last);

 private:
  using Erased = std::map<model::BodyId, std::string>;

  /// Valid until the next call.
  std::string_view block(std::uint64_t number);
  void erase_older(Edits& edits, Erased::const_iterator next, Erased::const_iterator end);

  Index& index_;
  /// The block read last, whose other bodies are likely to be next. Empty if there is none.
  std::string_view last_block_;
  std::string copy_;  ///< of that block, if it came from a table
  std::uint64_t last_number_ = 0;
};

}  // namespace bida::store
