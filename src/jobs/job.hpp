#pragma once

#include <functional>

#include "chat/state.hpp"
#include "jobs/caution.hpp"
#include "model/time.hpp"
#include "store/store.hpp"

namespace bida::jobs {

/// Where a job's steps read and commit.
class Workspace {
 public:
  using Decide = std::function<void(chat::State&)>;

  virtual ~Workspace() = default;

  virtual store::Store& store() = 0;
  /// Commits what `decide` does, which may be called more than once, and tells everyone whom that concerns.
  virtual void commit(model::Now now, const Decide& decide) = 0;
  /// So that the operator hears of it.
  virtual void note_damage(const store::Damaged& damage) = 0;
};

/// Work that follows commits, and that no request waits for.
///
/// What is left to do is always in the store: as rows of a queue, which the commit that causes the work adds, or in the
/// data itself. The job takes it in bounded steps, each of which commits its own progress. So whatever a job holds in
/// memory may be lost at any time, and a step that fails is simply taken again.
class Job {
 public:
  /// A step takes at most `most_items` of whatever the job counts in, and fewer around damaged data.
  explicit Job(std::size_t most_items) : caution_(most_items) {}
  virtual ~Job() = default;

  [[nodiscard]] virtual model::Instant due() const = 0;
  /// It may throw store::Failure.
  virtual void step(Workspace& workspace, model::Now now) = 0;

  /// The queue whose new rows wake() it, if it has one.
  [[nodiscard]] virtual const store::Table* queue() const { return nullptr; }
  virtual void wake() {}
  /// The store has failed, and may come back as an older copy.
  virtual void restart() {}
  /// Its step has met damage, and caution() has been narrowed. A job that cannot go on without that data throws it.
  virtual void pass_damage(Workspace& /*workspace*/, const store::Damaged& damage, model::Now /*now*/) { throw damage; }

  Caution& caution() { return caution_; }

 private:
  Caution caution_;
};

}  // namespace bida::jobs
