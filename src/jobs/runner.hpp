#pragma once

#include <vector>

#include "jobs/job.hpp"

namespace bida::jobs {

/// Gives each of one thread's jobs its turn. The engine has one, and so has a job that waits on the network.
class Runner {
 public:
  Runner(Workspace& workspace, std::vector<Job*> jobs) : workspace_(workspace), jobs_(std::move(jobs)) {}

  /// Takes one step of each job that is due. After a store::Failure, call restart().
  void run(model::Now now);
  [[nodiscard]] model::Instant deadline() const;
  void restart();

  /// Wakes the jobs whose queues a commit has changed.
  void note_commit(const store::Changes& changes);
  /// Another process may have left work in any queue.
  void wake_all();

 private:
  std::optional<store::Damaged> try_step(Job& job, model::Now now);

  Workspace& workspace_;
  std::vector<Job*> jobs_;
};

}  // namespace bida::jobs
