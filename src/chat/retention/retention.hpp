#pragma once

// Erasing a chat's messages from its old end, when their time is up or the group is deleted. A chat that has such work
// ahead has one ChatChore, which says when.

#include <functional>
#include <vector>

#include "chat/access.hpp"

namespace bida::chat {

/// How long the chat's messages are kept: the shorter of its own time and the server's. 0 is for ever.
std::uint64_t keep_ms_of(const Policy& policy, const Chat& chat);
/// For a chat that has just got a message with that `at`. It costs nothing if the chat has its chore already.
void plan_expiry(State& state, const Policy& policy, ChatState& chat, std::uint64_t at);
/// Whether the chat has messages, and no chore that was planned for the time that they are kept now.
bool needs_new_plan(const Policy& policy, const Chat& chat);
/// Replaces the chat's chore. With 0 it has none.
void plan_chore(State& state, const Policy& policy, ChatState& chat, std::uint64_t due_at);

/// Takes a step of at most `most` messages or members, and plans the next. Gives how many it has gone through. It reads
/// ranges of what is committed, so no write may come before it in its batch.
std::size_t do_chore(State& state, const Policy& policy, const ChatChore& chore, std::size_t most);

/// As many of the chat's oldest messages as one step can erase: at most `most`, and none from the first on for which
/// `may_go` is false.
std::vector<Message> oldest_messages(State& state, const ChatState& chat, std::size_t most,
                                     const std::function<bool(const Message&)>& may_go);
/// Erases those for good, and moves the chat's floor past them. It corrects no member's counts.
void drop_oldest(State& state, ChatState& chat, const std::vector<Message>& messages);

}  // namespace bida::chat
