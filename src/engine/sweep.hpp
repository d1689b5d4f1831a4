#pragma once

#include <optional>
#include <string>

#include "chat/state.hpp"
#include "engine/caution.hpp"
#include "store/store.hpp"

namespace bida::engine {

/// Goes through all users in bounded steps, and drops each inbox's expired events. A step may be decided more than
/// once; it counts only from note_commit().
class Sweep {
 public:
  Sweep();

  /// Adds a step to `state`, which drops events from before `cutoff_ms`.
  void step(chat::State& state, std::uint64_t cutoff_ms);
  void forget_step() { step_.reset(); }

  // These two say whether the sweep has reached its end. The next step then begins another.
  bool note_commit();
  /// The last step has met damage. Sees to it that later ones get past that.
  bool narrow(store::Store& store, std::uint64_t cutoff_ms);

 private:
  struct Step {
    std::string swept_to;
    bool last = false;
    std::size_t users = 0;  ///< how many it has finished
  };
  struct Inbox {
    std::string user;
    model::User record;
  };

  std::string swept_to_;  ///< the last user that this sweep has finished
  std::optional<Step> step_;
  std::size_t page_users_;  ///< how many the next step lists: few more than the last one got through
  Caution caution_;
  std::optional<Inbox> cutting_;          ///< the last that the step has read from
  std::optional<protocol::Cursor> leap_;  ///< an expired event of that inbox, which the next step makes its floor
};

}  // namespace bida::engine
