#pragma once

// What a stored hook says to the app, given the store as it is now.

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "chat/tables.hpp"

namespace bida::hooks {

/// In the order of chat::HookType.
inline constexpr auto webhook_types = std::to_array<std::string_view>(
    {"message.created", "message.edited", "message.recalled", "members.changed", "message.unread", "user.deleted"});
static_assert(webhook_types.size() == static_cast<std::size_t>(chat::last_hook_type) + 1);

/// It does not depend on where the hook is stored, so it outlasts retries, restarts and `bida migrate`.
std::string webhook_id(const chat::Hook& hook);

/// Each hook's `data`. Nothing for a `message.unread` that is no longer true.
std::vector<std::optional<std::string>> webhook_data(store::Source& source, std::span<const chat::Hook> hooks);
std::string webhook_body(const chat::Hook& hook, std::string_view data);

/// For each reminder that was gone through, the members who have not read its message.
using Reminded = std::vector<std::vector<std::string>>;

/// Goes through the first of `reminders`, as many as a bound on the work allows, and at least one.
Reminded find_unread(store::Source& source, std::span<const chat::Hook> reminders);

}  // namespace bida::hooks
