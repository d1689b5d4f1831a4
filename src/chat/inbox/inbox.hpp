#pragma once

// Reading an inbox, and dropping its oldest events.

#include <string>

#include "chat/state.hpp"
#include "model/calls.hpp"

namespace bida::chat {

/// Where the stream of a device that says `after` starts.
protocol::StreamStart find_start(store::Source& source, const User& user, const protocol::After& after);

/// The events that `fetch` asks for. Its position is at or above the user's floor, and below the head. There are none
/// if retention has dropped the first from a large group's log.
model::Events read_events(store::Source& source, const User& user, const model::Fetch& fetch);

bool has_expired_events(const User& user, std::uint64_t cutoff_ms);
/// Drops a bounded run of the oldest events, up to the first that is not older than `cutoff_ms`, and says whether that
/// was all of them.
bool drop_expired_events(State& state, const std::string& id, std::uint64_t cutoff_ms);

}  // namespace bida::chat
