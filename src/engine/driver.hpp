#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "model/calls.hpp"
#include "model/time.hpp"

namespace bida::engine {

/// Work that waits for the store, and so is done away from the engine's thread.
struct Task {
  enum class Kind : std::uint8_t { sync, read };

  Kind kind = Kind::sync;
  model::Instant since;  ///< when its batch was taken, or when its oldest reading began to wait
  /// For any thread. It throws no store::Failure.
  std::function<void()> run;
  /// For Engine::finish() to call.
  std::function<void(model::Now, model::Duration took)> conclude;
  /// It reads for connections that are catching up, which can go faster than the network. Everyone's replies would then
  /// queue behind theirs, so it should be finished only once the replies so far have been taken in.
  bool is_bulk = false;
  /// Of a sync: the engine has staged something for it, and does not only wait for what others have staged.
  bool has_changes = false;
  model::Duration took{};  ///< to run, which the driver fills in for a reading
};

/// What an engine needs of the program around it: threads, and a way to its connections.
class Driver {
 public:
  virtual ~Driver() = default;

  /// Has the task run, now or later, and then handed to Engine::finish() between two of the engine's other calls.
  virtual void start(Task task) = 0;
  /// Passes replies to their connections, in order. A task may call it too, but no two calls overlap.
  virtual void deliver(std::vector<model::Reply> replies) = 0;
  /// A connection's next write has waited that long for its batch.
  virtual void note_write_wait(model::Duration /*wait*/) {}
  /// So many new messages have become durable.
  virtual void note_messages(std::uint64_t /*count*/) {}
  /// Runs the store's recovery. A driver whose own threads read the store keeps them out meanwhile.
  virtual void reopen_store(const std::function<void()>& recover) { recover(); }
};

}  // namespace bida::engine
