#pragma once

// What a stored hook says to the app, given the store as it is now.

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "chat/state.hpp"

namespace bida::hooks {

/// In the order of chat::HookType.
inline constexpr auto webhook_types = std::to_array<std::string_view>(
    {"message.created", "message.edited", "message.recalled", "members.changed", "message.unread", "user.deleted",
     "message.interrupted", "message.pinned", "role.changed", "profile.changed", "message.reported", "group.deleted"});
static_assert(webhook_types.size() == static_cast<std::size_t>(chat::last_hook_type) + 1);

/// It does not depend on where the hook is stored, so it outlasts retries, restarts and `bida migrate`.
std::string webhook_id(const chat::Hook& hook);

/// Each hook's body. Nothing for a `message.unread` that is no longer true, and for one whose content has gone.
std::vector<std::optional<std::string>> webhook_bodies(store::Source& source, std::span<const chat::Hook> hooks);

/// Who joins later starts with everything read.
inline bool should_hear_of(const chat::Member& member, std::uint64_t seq) {
  return !member.muted && member.unread_after() < seq;
}

/// False for a recalled message, a stream that has not closed, the user's own message, and one from someone whom they
/// have blocked.
bool may_notify(chat::State& state, const chat::Message& message, const std::string& user);

/// What a reminder comes to.
struct Audience {
  std::vector<std::string> users;                ///< the members who are to be notified one by one
  std::optional<std::uint64_t> large_group_seq;  ///< if a round is to notify the others: the group's last `seq`
};
/// For each reminder that was gone through.
using Reminded = std::vector<Audience>;

/// Goes through the first of `reminders`, as many as a bound on the work allows, and at least one.
Reminded find_unread(store::Source& source, std::span<const chat::Hook> reminders);

}  // namespace bida::hooks
