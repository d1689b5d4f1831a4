#pragma once

// An inbox's events lie in two places: its own Event rows, and the logs of large groups, to which InboxRange rows
// point. These functions show them as one run of positions.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "chat/tables.hpp"

namespace bida::chat {

/// The positions above `after_pos`, up to `last_pos`, which all lie in one place.
struct InboxPart {
  std::uint64_t after_pos = 0;
  std::uint64_t last_pos = 0;
  std::optional<InboxRange> range;  ///< which holds them, and perhaps more; nothing if they are Event rows

  [[nodiscard]] std::uint64_t count() const { return last_pos - after_pos; }
};

/// inbox_parts() gives at least so many positions, if it is asked for them.
inline constexpr std::size_t ranges_per_read = 256;

/// The parts from `after_pos`, which is at or above the user's floor, to `last_pos` or the head. It may stop earlier.
std::vector<InboxPart> inbox_parts(store::Source& source, const User& user, std::uint64_t after_pos,
                                   std::uint64_t last_pos);

/// The group's record, unless retention has dropped the entry at `pos` from its log. For a deleted group it
/// has no more than the log.
std::optional<Chat> group_holding(store::Source& source, const InboxRange& range, std::uint64_t pos);

/// Sees an event, which is valid during the call, and says whether to go on. Of the source it may read only bodies.
using EventVisitor = std::function<bool(const EventView&)>;

/// Visits a part's events in order. False if `visit` has stopped it, or if its entries have been dropped.
bool for_each_event(store::Source& source, const User& user, const InboxPart& part, const EventVisitor& visit);
/// The events above `after_pos`, up to `count` of them. It may stop after `ranges_per_read`, or at a dropped entry.
std::vector<Event> find_events(store::Source& source, const User& user, std::uint64_t after_pos, std::uint64_t count);

}  // namespace bida::chat
