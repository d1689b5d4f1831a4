#pragma once

// What the rules are going to read. These are forecasts, not rules: a wrong one costs time and changes no outcome.

#include <cstdint>
#include <string>
#include <vector>

#include "chat/access.hpp"
#include "model/touches.hpp"

namespace bida::chat {

/// Adds what decide_write() reads for this request.
void add_touches(model::Touches& touches, const Policy& policy, const model::Caller& caller,
                 const protocol::Request& request);

/// These two add what typing_audience() and PresenceRule::may_see() read.
void add_typing_touches(model::Touches& touches, const std::string& typist, const protocol::ChatName& chat);
void add_presence_touches(model::Touches& touches, const std::string& watcher, const std::string& watched);

/// The events that an acknowledgement covers for the first time.
struct AckedRange {
  model::Touches::OfInbox inbox;
  std::vector<model::Changes::Pair> messages;  ///< (chat, sender), each once

  /// False if settle_ack() would change nothing.
  [[nodiscard]] bool worth_settling() const;
};

AckedRange find_acked_range(model::Source& source, const std::string& user, std::uint64_t pos);
/// Adds what settle_ack() reads for this range.
void add_touches(model::Touches& touches, const AckedRange& range);

}  // namespace bida::chat
