#pragma once

#include <chrono>

#include "jobs/job.hpp"

namespace bida::jobs {

/// Has the store remove erased content from its files.
class Purge final : public Job {
 public:
  Purge() : Job(1) {}

  void begin(model::Now now) { due_ = std::min(due_, now.steady); }

  [[nodiscard]] model::Instant due() const override { return due_; }
  void step(Workspace& workspace, model::Now now) override {
    due_ = workspace.store().purge_erased() ? now.steady + poll_period : model::never;
  }
  /// The purge's own checkpoint may be what has failed. Tried again at once, it would keep the server down.
  void restart() override { due_ = model::never; }

 private:
  static constexpr std::chrono::milliseconds poll_period{100};

  model::Instant due_ = model::never;
};

}  // namespace bida::jobs
