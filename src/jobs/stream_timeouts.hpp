#pragma once

#include <map>
#include <optional>

#include "chat/decide.hpp"
#include "jobs/job.hpp"

namespace bida::jobs {

/// Marks as interrupted the streamed replies whose writers have gone silent, and notes in the store that the others'
/// are still there. Any engine may do the first, so it goes only by what is stored.
class StreamTimeouts final : public Job {
 public:
  explicit StreamTimeouts(const chat::Policy& policy) : Job(streams_per_step), policy_(policy) {}

  /// This engine has been given a piece of the stream.
  void note_piece(const chat::OpenStream& stream, model::Now now);

  [[nodiscard]] model::Instant due() const override { return to_renew_.empty() ? checks_due_ : model::Instant(); }
  void step(Workspace& workspace, model::Now now) override;
  [[nodiscard]] const store::Table* queue() const override { return &chat::StreamCheck::table; }
  void wake() override;
  void restart() override;
  void pass_damage(Workspace& workspace, const store::Damaged& damage, model::Now now) override;

 private:
  static constexpr std::size_t streams_per_step = 64;

  void renew(Workspace& workspace, model::Now now);
  /// Gives when the next check is due, in Unix milliseconds. Nothing if there is none.
  std::optional<std::uint64_t> check_some(chat::State& state);

  const chat::Policy& policy_;
  std::map<chat::StreamId, chat::ChatKey> to_renew_;
  model::Instant checks_due_;
  model::Instant earliest_check_;  ///< checks that fall due close together share a commit
  /// Nobody could send a piece while the server or its store was away, so checks wait for a timeout after that.
  bool has_waited_ = false;
};

}  // namespace bida::jobs
