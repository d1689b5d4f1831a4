#pragma once

// The rule for each request. A rule either refuses and changes nothing, or makes all its changes and gives the fields
// of the `ok`. A query's changes are never committed.
//
// A rule reads what it needs as it goes, and says so nowhere else. A store may rehearse it, as store/source.hpp
// describes, so it has no effect but on its State.

#include <string>

#include "chat/decide.hpp"

namespace bida::chat {

struct Context {
  State& state;
  const Policy& policy;
  const Actor& actor;
  const std::string& id;          ///< the request's
  DamagedLasts* lasts = nullptr;  ///< in a query
};

using Outcome = protocol::Result<std::string>;

/// An `ok` with no fields of its own.
inline Outcome done() {
  return std::string();
}

inline protocol::Error over_limit(const std::string& what, std::uint64_t limit) {
  return {protocol::ErrorCode::too_large, "the limit of " + std::to_string(limit) + " " + what + " is reached"};
}

inline protocol::Error members_only() {
  return {protocol::ErrorCode::forbidden, "only a member has a read position or a mute in a group; use `as`"};
}

// chats/
Outcome apply(const Context& context, const protocol::Mute& mute);
Outcome apply(const Context& context, const protocol::Chats& query);
Outcome apply(const Context& context, const protocol::Members& query);
Outcome apply(const Context& context, const protocol::Unread& query);

// groups/
Outcome apply(const Context& context, const protocol::GroupCreate& create);
Outcome apply(const Context& context, const protocol::GroupAdd& add);
Outcome apply(const Context& context, const protocol::GroupRemove& remove);
Outcome apply(const Context& context, const protocol::GroupUpdate& update);

// messages/
Outcome apply(const Context& context, const protocol::Send& send);
Outcome apply(const Context& context, const protocol::Edit& edit);
Outcome apply(const Context& context, const protocol::Recall& recall);
Outcome apply(const Context& context, const protocol::React& react);
Outcome apply(const Context& context, const protocol::History& query);

// moderation/
Outcome apply(const Context& context, const protocol::UserBan& ban);
Outcome apply(const Context& context, const protocol::UserDelete& request);

// people/
Outcome apply(const Context& context, const protocol::Block& block);
Outcome apply(const Context& context, const protocol::Blocks& query);

// receipts/
Outcome apply(const Context& context, const protocol::Read& read);

// trace/
Outcome apply(const Context& context, const protocol::Trace& query);

}  // namespace bida::chat
