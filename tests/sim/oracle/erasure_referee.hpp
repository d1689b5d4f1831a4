#pragma once

#include "oracle/commit.hpp"
#include "oracle/committed.hpp"
#include "oracle/oracle.hpp"

namespace bida::sim {

/// Judges what one engine's jobs erase. It takes from each commit how far they have come, and requires that nothing
/// goes before its time.
class ErasureReferee {
 public:
  ErasureReferee(World& world, Oracle& oracle) : world_(world), oracle_(oracle) {}

  /// Carries out the commit's steps of retention and of `group.delete`, if it is one of those jobs'.
  void follow_steps(Commit& commit, const Committed& changes, std::uint64_t at);
  /// Goes behind the commit's writes, once its inboxes and logs have been checked.
  void follow_rest(const Committed& changes, std::uint64_t at);
  /// The engine has no task under way and nothing due, and its store works.
  void on_idle(std::uint64_t unix_ms) const;

 private:
  void follow_expiry(Commit& commit, KnownChat& chat, const chat::Chat& stored, std::uint64_t at);
  void follow_deletion(Commit& commit, KnownChat& group, const chat::Chat* stored, const Committed& changes);
  void follow_deleted_logs(const Committed& changes, std::uint64_t at);
  void follow_bodies(const Committed& changes, std::uint64_t at);
  void require_no_content_left(const Committed& changes) const;
  void note_new_bodies(const Committed& changes);
  [[nodiscard]] bool may_lose_content(const KnownEvent& event, std::uint64_t at) const;

  World& world_;
  Oracle& oracle_;
};

}  // namespace bida::sim
