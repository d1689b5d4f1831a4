#pragma once

#include "jobs/job.hpp"

namespace bida::server {

/// The workspace of a job that has a thread and a store to itself.
class OwnStore final : public jobs::Workspace {
 public:
  explicit OwnStore(store::Store& store) : store_(store) {}

  store::Store& store() override { return store_; }
  /// No connection is concerned by what such a job commits.
  void commit(model::Now now, const Decide& decide) override {
    store_.transact([&](store::Source& source) {
      chat::State state(source, now.unix_ms);
      decide(state);
      return state.take_changes();
    });
  }
  /// The job passes all the damage that it can by itself. The rest is logged as a failure, and it starts afresh.
  void note_damage(const store::Damaged& damage) override { throw damage; }

 private:
  store::Store& store_;
};

}  // namespace bida::server
