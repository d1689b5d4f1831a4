#pragma once

// `group.delete` marks the group, which hides it at once, and leaves the rest to the group's ChatChore.

#include "chat/rules.hpp"

namespace bida::chat {

/// The app's own groups are for the app to erase, whoever owns them.
bool may_erase_group(const Actor& actor, const Access& access);
protocol::Error erasers_only();

/// Takes a step of at most `most` members, messages or other rows, and says whether only the group's record is left.
bool continue_group_deletion(State& state, ChatState& group, std::size_t most);
/// Erases that too, which frees the id.
void finish_group_deletion(State& state, const Policy& policy, ChatState& group);

}  // namespace bida::chat
