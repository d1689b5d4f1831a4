#pragma once

// What other rules need of messages.

#include "chat/rules.hpp"

namespace bida::chat {

/// The message that an edit or a reaction is about.
struct Target {
  Access access;
  Message message;
};

protocol::Result<Target> target_of(const Context& context, const protocol::ChatName& chat,
                                   const protocol::MessageRef& ref);
/// The same for a message that the actor may edit.
protocol::Result<Target> own_message(const Context& context, const protocol::ChatName& chat,
                                     const protocol::MessageRef& ref);
/// Overwrites every revision of the message with what a recall leaves, and lets go of its files.
void erase_content(State& state, ChatState& chat, const Message& message);
/// All of a recall but its events. Gives the members who have lost an unread mention.
std::vector<Member*> withdraw(State& state, ChatState& chat, Message& message);

}  // namespace bida::chat
