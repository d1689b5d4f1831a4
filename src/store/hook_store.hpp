#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "model/changes.hpp"
#include "model/source.hpp"

namespace bida::store {

/// A store as the thread that sends webhooks sees it. It shows only what is durable. Any call may throw Failure; after
/// one, forget all that was read and start again with claim().
class HookStore {
 public:
  virtual ~HookStore() = default;

  /// Tries to become the one process that sends. Until it has, only backlog() may be called. The claim may lapse if no
  /// call is made for some seconds, and the next call then fails.
  virtual bool claim() = 0;
  /// The first of a queue whose times are at most `until_ms`, in the order of their keys. A later call may show one
  /// that comes before these, but never of the same chat.
  virtual std::vector<model::Hook> first(model::HookQueue queue, std::uint64_t until_ms, std::size_t limit) = 0;
  /// Calls `reading` once, perhaps on another thread, with the store as it is at one moment.
  virtual void read(const std::function<void(model::Source&)>& reading) = 0;
  /// Commits new and finished hooks. `changes` holds nothing else.
  virtual void commit(const model::Changes& changes) = 0;
  /// How many hooks wait, reminders aside.
  virtual std::uint64_t backlog() = 0;
};

}  // namespace bida::store
