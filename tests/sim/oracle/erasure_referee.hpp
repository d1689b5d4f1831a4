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

  /// Goes behind the commit's writes, once its inboxes and logs have been checked.
  void follow_bodies(const Committed& changes, std::uint64_t at);

 private:
  void note_new_bodies(const Committed& changes);
  [[nodiscard]] bool may_lose_content(const KnownEvent& event, std::uint64_t at) const;

  World& world_;
  Oracle& oracle_;
};

}  // namespace bida::sim
