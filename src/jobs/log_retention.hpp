#pragma once

#include <chrono>
#include <string>

#include "chat/large_groups/log.hpp"
#include "jobs/retention.hpp"

namespace bida::jobs {

/// Sweeps through the large groups again and again. An entry of their logs expires like any event. It is dropped much
/// later, once no inbox can have it.
class LogRetention final : public Job {
 public:
  explicit LogRetention(std::chrono::milliseconds retention) : Job(1), retention_(retention) {}

  [[nodiscard]] model::Instant due() const override { return due_; }

  void step(Workspace& workspace, model::Now now) override {
    const std::uint64_t expired_ms = ms_before(now, retention_);
    const std::uint64_t dropped_ms = ms_before(now, longest_event_life(retention_));
    bool is_done = true;
    workspace.commit(now, [&](chat::State& state) {
      next_.clear();
      for (const chat::LargeGroup& listed : state.find_all<chat::LargeGroup>("", chat::ids_above(swept_to_), 1)) {
        next_ = listed.chat;
        chat::ChatState& group = state.chat(listed.chat);
        if (chat::is_large(group)) is_done = chat::expire_entries(state, group, expired_ms, dropped_ms);
      }
    });
    if (is_done) move_on(now);
  }

  /// The group keeps its log until a repair.
  void pass_damage(Workspace& /*workspace*/, const store::Damaged& /*damage*/, model::Now now) override {
    move_on(now);
  }

 private:
  void move_on(model::Now now) {
    swept_to_ = next_;
    if (swept_to_.empty()) due_ = now.steady + sweep_period(retention_);
  }

  std::chrono::milliseconds retention_;
  model::Instant due_;
  std::string swept_to_;  ///< the last group that this sweep has finished
  std::string next_;      ///< the one that the last step has found after it, if any
};

}  // namespace bida::jobs
