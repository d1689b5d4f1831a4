#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "jobs/purge.hpp"

namespace bida::jobs {

/// What has expired must be gone within this time.
inline std::chrono::milliseconds longest_overstay(std::chrono::milliseconds retention) {
  return std::min<std::chrono::milliseconds>(retention, std::chrono::hours(1));
}

/// An inbox may get an entry of a large group's log at the last moment, and keeps it for the whole retention from then
/// on.
inline std::chrono::milliseconds longest_event_life(std::chrono::milliseconds retention) {
  return 2 * retention + longest_overstay(retention);
}

/// From the end of one sweep to the start of the next.
inline std::chrono::milliseconds sweep_period(std::chrono::milliseconds retention) {
  constexpr int sweeps_per_overstay = 3;
  return longest_overstay(retention) / sweeps_per_overstay;
}

/// Sweeps through all users again and again, and drops each inbox's expired events. Each user's record says whether
/// there are any, so a sweep that a restart cuts short loses nothing by starting over.
class Retention final : public Job {
 public:
  /// Each sweep is followed by `purge`.
  Retention(std::chrono::milliseconds retention, Purge& purge);

  [[nodiscard]] model::Instant due() const override { return due_; }
  void step(Workspace& workspace, model::Now now) override;
  void pass_damage(Workspace& workspace, const store::Damaged& damage, model::Now now) override;

 private:
  /// How far one step has come.
  struct Progress {
    std::string swept_to;
    bool is_at_end = false;
    std::size_t users = 0;  ///< how many it has finished
  };

  Progress sweep_some(chat::State& state, model::Now now);
  void leap(chat::State& state) const;
  void end_sweep(model::Now now);
  [[nodiscard]] std::uint64_t cutoff_ms(model::Now now) const { return ms_before(now, retention_); }

  std::chrono::milliseconds retention_;
  Purge& purge_;
  model::Instant due_;
  std::string swept_to_;                  ///< the last user that this sweep has finished
  std::size_t page_users_;                ///< how many the next step lists: few more than the last one got through
  std::optional<chat::User> cutting_;     ///< the last user whose inbox the step has read from
  std::optional<protocol::Cursor> leap_;  ///< an expired event of that inbox, which the next step makes its floor
};

}  // namespace bida::jobs
