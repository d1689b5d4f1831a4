#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "chat/access.hpp"
#include "jobs/job.hpp"

namespace bida::jobs {

/// Expires messages and erases deleted groups, as their chats' chores fall due. A chat with much to do takes turns with
/// the others, since each of its steps puts it at the end of those that are due.
class ChatChores final : public Job {
 public:
  ChatChores(const chat::Policy& policy, std::size_t messages_per_step, std::chrono::milliseconds full_step_period)
      : Job(messages_per_step), policy_(policy), full_step_period_(full_step_period) {}

  [[nodiscard]] model::Instant due() const override { return std::max(due_, rests_until_); }
  void step(Workspace& workspace, model::Now now) override;
  [[nodiscard]] const store::Table* queue() const override { return &chat::ChatChore::table; }
  void wake() override { due_ = model::Instant(); }
  void restart() override { done_to_ = 0; }
  void pass_damage(Workspace& workspace, const store::Damaged& damage, model::Now now) override;

 private:
  struct Progress {
    std::optional<std::uint64_t> next_at;  ///< when the next chore is due, in Unix milliseconds
    std::uint64_t done_to = 0;             ///< none that is left is due before this
    bool was_full = false;
  };

  Progress do_some(chat::State& state);

  const chat::Policy& policy_;
  std::chrono::milliseconds full_step_period_;
  model::Instant due_;
  model::Instant rests_until_;
  // A scan from the queue's start passes over all the rows that were erased lately. So it is made only now and then,
  // for a chore that another node or an earlier clock has put there.
  std::uint64_t done_to_ = 0;
  model::Instant whole_scan_due_;
};

}  // namespace bida::jobs
