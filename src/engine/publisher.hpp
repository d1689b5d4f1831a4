#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "engine/driver.hpp"
#include "store/store.hpp"

namespace bida::engine {

/// The one way out of the engine. It holds each reply back until all that the reply rests on is durable. The thread
/// that syncs lets them go, so none waits for what the engine has begun since.
class Publisher {
 public:
  explicit Publisher(Driver& driver) : driver_(driver) {}

  /// Delivers them once `mark` is durable. Of those that have to wait, each call has a mark no lower than the last.
  void publish(store::Mark mark, std::vector<model::Reply> replies);
  void note_durable(store::Mark mark);
  /// Gives what it holds, and will never deliver it.
  std::vector<model::Reply> withdraw();

 private:
  struct Held {
    store::Mark mark = 0;
    std::vector<model::Reply> replies;
  };

  Driver& driver_;
  std::mutex mutex_;
  store::Mark durable_ = 0;
  std::deque<Held> held_;
};

}  // namespace bida::engine
