#pragma once

// A user's chat list, whose order changes with every message.
//
// Keeping it sorted in the store would cost an erasure and an insert for each member and message. So up to 32 of a
// user's chats are stored as a plain set (UnsortedChat), and are put in order when the list is read. Only a user who
// has more pays for sorted rows (SortedChat), and only for the others.

#include <optional>
#include <string>
#include <vector>

#include "chat/state.hpp"

namespace bida::chat {

/// Adds to `changes` what a member's change from `before` to `after` means for that user's list.
void update_chat_list(State& state, store::Changes& changes, const ChatKey& chat, const std::optional<Member>& before,
                      std::optional<Member>& after);

/// The chats on the user's list whose Member::last_pos is below `before_pos`, highest first. It forwards all of the
/// user's large groups.
std::vector<ChatKey> recent_chats(State& state, const std::string& user, std::uint64_t before_pos, std::size_t limit);
/// The user's `limit` most recent chats and perhaps a few more, in no order. It reads no chat.
std::vector<ChatKey> some_recent_chats(store::Source& source, const std::string& user, std::size_t limit);

}  // namespace bida::chat
