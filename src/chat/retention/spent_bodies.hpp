#pragma once

// Most bodies belong to a message, a profile or a file, and go with it. These are the ones that only events and
// webhooks name, and that would otherwise stay for ever.

#include <string_view>
#include <vector>

#include "chat/state.hpp"

namespace bida::chat {

/// Has these bodies erased once all events and webhooks that have been made so far have expired.
void note_spent(State& state, std::vector<BodyId> bodies);
/// Adds the body of an event about a group itself. It is spent at once, and also goes if the group is deleted.
BodyId add_group_body(State& state, const ChatState& group, std::string_view fields);

// These two take a bounded step, and say whether no further one is needed.
bool erase_spent_bodies(State& state, std::uint64_t cutoff_ms, std::size_t most);
bool erase_group_bodies(State& state, ChatState& group, std::size_t most);

}  // namespace bida::chat
