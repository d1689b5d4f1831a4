#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <vector>

#include "jobs/job.hpp"
#include "server/engine_thread.hpp"
#include "store/local/borrowed_store.hpp"

namespace bida::server {

/// The engine's store, for the threads that move files. Any of them may call it, and waits. Both calls may run their
/// work more than once, and throw store::Failure.
class Ledger final : public jobs::Workspace {
 public:
  Ledger(EngineThread& engine, store::Store& store);

  /// Runs `work` on a snapshot, on the caller's thread, and commits nothing.
  void read(const Decide& work);
  /// Runs `work` on the engine's thread, and returns once all that it has seen or changed is durable. The calls that
  /// come meanwhile share the next commit, so files never have more than one ahead of a message.
  void commit(const Decide& work);

  store::Store& store() override { return borrowed_; }
  void commit(model::Now /*now*/, const Decide& decide) override { commit(decide); }
  /// The engine has told the operator already.
  void note_damage(const store::Damaged& /*damage*/) override {}

 private:
  struct Waiter {
    const Decide& work;
    bool done = false;
    bool had_company = false;
    std::exception_ptr failure;
  };

  void commit_together(const std::vector<Waiter*>& waiters);

  EngineThread& engine_;
  store::Store& store_;
  store::BorrowedStore borrowed_;
  std::mutex mutex_;
  std::condition_variable committed_;
  std::vector<Waiter*> waiting_;
  bool is_committing_ = false;
};

}  // namespace bida::server
