#pragma once

// The rule for each write. A rule either refuses and changes nothing, or makes all its changes and gives the fields of
// the `ok`.

#include <string>

#include "chat/access.hpp"

namespace bida::chat {

struct Context {
  State& state;
  const Policy& policy;
  const Actor& actor;
  const std::string& id;  ///< the request's
};

using Outcome = protocol::Result<std::string>;

/// An `ok` with no fields of its own.
inline Outcome done() {
  return std::string();
}

inline protocol::Error over_limit(const std::string& what, std::uint64_t limit) {
  return {protocol::ErrorCode::too_large, "the limit of " + std::to_string(limit) + " " + what + " is reached"};
}

/// The message that an edit or a reaction is about.
struct Target {
  Access access;
  model::Message message;
};

// messages.cpp
protocol::Result<Target> target_of(const Context& context, const protocol::ChatName& chat,
                                   const protocol::MessageRef& ref);
/// Remembers where a user has left content, for presence and for `user.delete`.
void note_author(const Context& context, const Access& access);
Outcome apply(const Context& context, const protocol::Send& send);
Outcome apply(const Context& context, const protocol::Edit& edit);
Outcome apply(const Context& context, const protocol::Recall& recall);
/// Overwrites every revision of the message with what a recall leaves.
void erase_content(State& state, const model::Message& message);
/// All of a recall but its event.
void withdraw(State& state, ChatState& chat, model::Message message);

// reactions.cpp
Outcome apply(const Context& context, const protocol::React& react);

// receipts.cpp
Outcome apply(const Context& context, const protocol::Read& read);
Outcome apply(const Context& context, const protocol::Mute& mute);

// groups.cpp
Outcome apply(const Context& context, const protocol::GroupCreate& create);
Outcome apply(const Context& context, const protocol::GroupAdd& add);
Outcome apply(const Context& context, const protocol::GroupRemove& remove);
Outcome apply(const Context& context, const protocol::GroupUpdate& update);

// moderation.cpp
Outcome apply(const Context& context, const protocol::Block& block);
Outcome apply(const Context& context, const protocol::UserBan& ban);
Outcome apply(const Context& context, const protocol::UserDelete& request);

}  // namespace bida::chat
