#pragma once

#include <algorithm>
#include <chrono>
#include <string>

#include "chat/retention/retention.hpp"
#include "jobs/retention.hpp"

namespace bida::jobs {

/// Gives a chore to the chats whose messages are from before `--message-retention` was set or changed. It sweeps
/// through all chats at each start, and then again and again, since other nodes may still be running without that flag.
class ExpiryPlanning final : public Job {
 public:
  /// Each sweep is followed by `purge`, so that what has expired also leaves the disk at the pace of that flag.
  ExpiryPlanning(const chat::Policy& policy, Purge& purge)
      : Job(chats_per_step),
        policy_(policy),
        purge_(purge),
        due_(policy.message_retention_ms == 0 ? model::never : model::Instant()) {}

  [[nodiscard]] model::Instant due() const override { return due_; }

  void step(Workspace& workspace, model::Now now) override {
    std::optional<std::string> last;
    workspace.commit(now, [&](chat::State& state) {
      const auto chats = chat::find_all<chat::Chat>(state.committed(),
                                                    {.from = chat::ids_above(swept_to_), .limit = caution().items()});
      last = chats.size() < caution().items() ? std::nullopt : std::optional(chats.back().key);
      for (const chat::Chat& listed : chats) {
        if (!chat::needs_new_plan(policy_, listed)) continue;
        if (chat::ChatState& found = state.chat(listed.key); found.record)
          chat::plan_chore(state, policy_, found, state.now_ms());
      }
    });
    move_past(last, now);
  }

  void pass_damage(Workspace& workspace, const store::Damaged& /*damage*/, model::Now now) override {
    if (caution().failures() == 0) return;
    caution().widen();
    move_past(workspace.store().pass_damage(chat::Chat::table, swept_to_), now);
  }

 private:
  static constexpr std::size_t chats_per_step = 256;

  /// Nothing ends the sweep.
  void move_past(const std::optional<std::string>& last, model::Now now) {
    swept_to_ = last.value_or("");
    if (last) return;
    due_ = now.steady + sweep_period(std::chrono::milliseconds(policy_.message_retention_ms));
    purge_.begin(now);
  }

  const chat::Policy& policy_;
  Purge& purge_;
  model::Instant due_;
  std::string swept_to_;  ///< the last chat that this sweep has been through
};

}  // namespace bida::jobs
