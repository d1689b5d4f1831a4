#pragma once

#include "chat/moderation/deletion.hpp"
#include "jobs/job.hpp"

namespace bida::jobs {

/// Erases the users whom `user.delete` has queued, one after another.
class UserDeletion final : public Job {
 public:
  explicit UserDeletion(const chat::Policy& policy) : Job(chat::DeletionCourse::messages_per_page), policy_(policy) {}

  [[nodiscard]] model::Instant due() const override { return may_have_work_ ? model::Instant() : model::never; }
  [[nodiscard]] const store::Table* queue() const override { return &chat::Deletion::table; }
  void wake() override { may_have_work_ = true; }

  void step(Workspace& workspace, model::Now now) override {
    course_.messages = caution().items();
    course_.omit = static_cast<chat::DeletionCourse::Omit>(caution().failures());
    bool had_work = false;
    workspace.commit(now, [&](chat::State& state) { had_work = chat::continue_deletion(state, policy_, course_); });
    may_have_work_ = had_work;
  }

  void pass_damage(Workspace& workspace, const store::Damaged& damage, model::Now /*now*/) override {
    if (course_.omit == chat::DeletionCourse::Omit::the_user) {
      // The deletion's own record is damaged. It is tried again once something says that there is one under way.
      may_have_work_ = false;
      caution().widen();
    } else if (caution().failures() > 0 && !course_.user.empty()) {
      workspace.note_damage({damage.file(), "the deletion of the user \"" + course_.user +
                                                "\" leaves out what it cannot read; repeat it after a repair"});
    }
  }

 private:
  const chat::Policy& policy_;
  bool may_have_work_ = true;
  chat::DeletionCourse course_;
};

}  // namespace bida::jobs
