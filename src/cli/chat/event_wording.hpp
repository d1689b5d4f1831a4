#pragma once

#include <cstdint>
#include <string>

#include "bida/types.hpp"
#include "cli/chat/names.hpp"

namespace bida::cli {

/// What `bida chat` needs to know about an inbox event.
struct EventSummary {
  std::uint64_t seq = 0;   ///< The message that it is about, if any.
  std::string note;        ///< "alice added dave". Empty for events that are shown another way, or not at all.
  bool ends_chat = false;  ///< The chat is no longer one of this user's.
  bool closes_stream = false;
  bool is_routine = false;  ///< It recurs by itself in any chat, so only the open one has its note shown.
};

EventSummary summarize(const Event& event, const std::string& user, Names& names);

}  // namespace bida::cli
