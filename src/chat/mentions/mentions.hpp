#pragma once

// Each member's unread mentions. They are kept for the member when the mention is made, in a large group too, since a
// message mentions only a few.

#include <string>
#include <vector>

#include "chat/access.hpp"

namespace bida::chat {

/// Adds `mentions` and `firstMention` to the member's entry in `chats`, if they have any.
void write_mentions(protocol::ObjectWriter& entry, State& state, const ChatState& chat, const Member& member);

/// For after the event that has made a message's mentions what they are now, and no longer `before`. It tells the
/// members whose counts change, and gives those who have one more.
std::vector<std::string> follow_mentions(State& state, const Policy& policy, ChatState& chat, const Message& message,
                                         const std::vector<std::string>& before);

/// These two make no event, and give the members whose counts have changed, or whether this one's has.
std::vector<Member*> drop_mentions_in(State& state, ChatState& chat, const Message& message);
bool drop_mentions_up_to(State& state, const ChatState& chat, Member& member, std::uint64_t seq);
/// Tells a member their count.
void announce_mentions(State& state, ChatState& chat, Member& member);

}  // namespace bida::chat
