#include "jobs/runner.hpp"

namespace bida::jobs {

void Runner::run(model::Now now) {
  for (Job* job : jobs_) {
    if (job->due() > now.steady) continue;
    std::optional<store::Damaged> damage = try_step(*job, now);
    // A disk's read error may pass, so nothing is left out for one alone.
    if (damage) damage = try_step(*job, now);
    if (damage) {
      job->caution().narrow(job->caution().items());
      job->pass_damage(workspace_, *damage, now);
    } else {
      job->caution().widen();
    }
  }
}

std::optional<store::Damaged> Runner::try_step(Job& job, model::Now now) {
  try {
    job.step(workspace_, now);
    return std::nullopt;
  } catch (const store::Damaged& damage) {
    workspace_.note_damage(damage);
    return damage;
  }
}

model::Instant Runner::deadline() const {
  model::Instant first = model::never;
  for (const Job* job : jobs_) first = std::min(first, job->due());
  return first;
}

void Runner::restart() {
  for (Job* job : jobs_) job->restart();
  wake_all();
}

void Runner::note_commit(const store::Changes& changes) {
  for (Job* job : jobs_) {
    if (job->queue() != nullptr && changes.has(*job->queue())) job->wake();
  }
}

void Runner::wake_all() {
  for (Job* job : jobs_) job->wake();
}

}  // namespace bida::jobs
