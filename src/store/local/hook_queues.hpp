#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "model/changes.hpp"
#include "store/local/edits.hpp"
#include "store/local/index.hpp"

namespace bida::store {

/// The webhooks that wait, a row each. One that is finished before the next checkpoint never leaves the journal.
class HookQueues {
 public:
  explicit HookQueues(Index& index) : index_(index) {}

  /// Adds the new and the finished hooks of `changes` to a commit. New ones take the numbers after `last_number`.
  void edit(Edits& edits, const model::Changes& changes, std::uint64_t& last_number);
  /// The first of a queue whose times are at most `until_ms`. It passes over those that are damaged.
  std::vector<model::Hook> first(model::HookQueue queue, std::uint64_t until_ms, std::size_t limit);
  /// Every hook, in the order of their keys.
  void for_each(const std::function<void(model::Hook)>& visit);
  /// How many there are, reminders aside.
  std::uint64_t backlog();
  void forget() { floors_.clear(); }

 private:
  Index& index_;
  /// No hook of a queue lies below its floor; nothing stands for a queue that is empty. Finished hooks stay in
  /// RocksDB's files for a while as tombstones, and a scan from the very start would walk over them all.
  std::map<model::HookQueue, std::optional<model::HookKey>> floors_;
};

}  // namespace bida::store
