#pragma once

#include <functional>
#include <string>
#include <vector>

#include "jobs/job.hpp"

namespace bida::jobs {

/// Does the chores of files: it expires the uploads that were not sent, and removes the bytes of erased files. It waits
/// for a disk or a network, so it needs a thread of its own. Several nodes may do the same chore, which does no harm.
class FileSweep final : public Job {
 public:
  struct Bytes {
    /// False while a backup may still have to read the bytes of a file that is erased by now.
    std::function<bool()> may_erase;
    /// False if it has failed.
    std::function<bool(const std::string& file)> erase;
  };

  explicit FileSweep(Bytes bytes) : Job(chores_per_step), bytes_(std::move(bytes)) {}

  [[nodiscard]] model::Instant due() const override { return due_; }
  void step(Workspace& workspace, model::Now now) override;
  void pass_damage(Workspace& workspace, const store::Damaged& damage, model::Now now) override;

 private:
  static constexpr std::size_t chores_per_step = 64;

  /// Does the expiries that are due, and gives all the chores that were.
  std::vector<chat::FileChore> take_chores(chat::State& state);
  /// False if one has failed, and the rest were not tried.
  bool erase_bytes(Workspace& workspace, const std::vector<chat::FileChore>& erasures, model::Now now);

  Bytes bytes_;
  model::Instant due_;
};

}  // namespace bida::jobs
