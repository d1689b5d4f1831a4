#include "jobs/tidying.hpp"

#include <algorithm>

#include "chat/large_groups/log.hpp"
#include "chat/reports/reports.hpp"
#include "chat/retention/spent_bodies.hpp"
#include "chat/staff/support.hpp"
#include "jobs/retention.hpp"

namespace bida::jobs {

namespace {

constexpr std::size_t rows_tidied_per_step = 256;

}  // namespace

Tidying::Tidying(const chat::Policy& policy, std::chrono::milliseconds inbox_retention,
                 std::chrono::milliseconds webhook_retention)
    : Job(rows_tidied_per_step),
      inbox_retention_(inbox_retention),
      webhook_retention_(webhook_retention),
      report_expiry_(policy.limits.report_ms) {}

void Tidying::step(Workspace& workspace, model::Now now) {
  bool is_done = true;
  workspace.commit(now, [&](chat::State& state) { is_done = tidy_some(state, now); });
  if (is_done) move_on(now);
}

bool Tidying::tidy_some(chat::State& state, model::Now now) {
  const std::size_t most = caution().items();
  const std::chrono::milliseconds event_life = longest_event_life(inbox_retention_);
  switch (part_) {
    case Part::spent_bodies:
      return chat::erase_spent_bodies(state, ms_before(now, std::max(event_life, webhook_retention_)), most);
    case Part::deleted_logs:
      return chat::drop_deleted_logs(state, ms_before(now, event_life));
    case Part::reports:
      return chat::expire_reports(state, ms_before(now, report_expiry_), most);
    case Part::audit:
      return chat::expire_audit(state, most);
  }
  return true;
}

// What lies behind the damage stays until a repair.
void Tidying::pass_damage(Workspace& /*workspace*/, const store::Damaged& /*damage*/, model::Now now) {
  if (caution().failures() == 0) return;
  caution().widen();
  move_on(now);
}

void Tidying::move_on(model::Now now) {
  if (part_ != Part::audit) {
    part_ = static_cast<Part>(static_cast<std::uint8_t>(part_) + 1);
    return;
  }
  part_ = Part::spent_bodies;
  due_ = now.steady + sweep_period(std::min(inbox_retention_, report_expiry_));
}

}  // namespace bida::jobs
