#pragma once

#include <chrono>

#include "chat/access.hpp"
#include "jobs/job.hpp"

namespace bida::jobs {

/// Now and then erases what is kept only for a time, and belongs to no inbox or chat: spent bodies, the logs of deleted
/// groups, reports, and the audit log's old end.
class Tidying final : public Job {
 public:
  /// `webhook_retention` is 0 where no webhooks are sent.
  Tidying(const chat::Policy& policy, std::chrono::milliseconds inbox_retention,
          std::chrono::milliseconds webhook_retention);

  [[nodiscard]] model::Instant due() const override { return due_; }
  void step(Workspace& workspace, model::Now now) override;
  void pass_damage(Workspace& workspace, const store::Damaged& damage, model::Now now) override;

 private:
  enum class Part : std::uint8_t { spent_bodies, deleted_logs, reports, audit };

  /// Whether the part needs no further step.
  bool tidy_some(chat::State& state, model::Now now);
  void move_on(model::Now now);

  std::chrono::milliseconds inbox_retention_;
  std::chrono::milliseconds webhook_retention_;
  std::chrono::milliseconds report_expiry_;
  model::Instant due_;
  Part part_ = Part::spent_bodies;
};

}  // namespace bida::jobs
