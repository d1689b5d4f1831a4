#pragma once

#include <optional>
#include <string>

#include "chat/access.hpp"
#include "jobs/job.hpp"

namespace bida::jobs {

/// Expires messages and erases deleted groups, as their chats' chores fall due. A chat with much to do takes turns with
/// the others, since each of its steps puts it at the end of those that are due.
class ChatChores final : public Job {
 public:
  ChatChores(const chat::Policy& policy, std::size_t messages_per_step) : Job(messages_per_step), policy_(policy) {}

  [[nodiscard]] model::Instant due() const override { return due_; }
  void step(Workspace& workspace, model::Now now) override;
  [[nodiscard]] const store::Table* queue() const override { return &chat::ChatChore::table; }
  void wake() override { due_ = model::Instant(); }
  void pass_damage(Workspace& workspace, const store::Damaged& damage, model::Now now) override;

 private:
  /// Gives when the next is due, in Unix milliseconds. Nothing if there is none.
  std::optional<std::uint64_t> do_some(chat::State& state);

  const chat::Policy& policy_;
  model::Instant due_;
};

}  // namespace bida::jobs
