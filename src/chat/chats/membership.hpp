#pragma once

// Joining and leaving, and the counts that hang on a membership. These make no events.

#include <string>

#include "chat/access.hpp"

namespace bida::chat {

Member& join(State& state, ChatState& chat, const std::string& user);
/// Takes a member out. If that was the owner, the longest-standing member takes over.
void leave(State& state, ChatState& chat, const std::string& user);
/// Gives a direct chat its record and members, if it has none yet.
void begin_direct_chat(State& state, const Actor& actor, Access& access);

/// These two keep the user's total in step.
void set_unread(State& state, Member& member, std::uint64_t unread);
void set_muted(State& state, Member& member, bool muted);

}  // namespace bida::chat
