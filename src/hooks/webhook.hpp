#pragma once

// What a stored hook says to the app, given the store as it is now.

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/source.hpp"

namespace bida::hooks {

/// In the order of model::HookType.
inline constexpr auto webhook_types = std::to_array<std::string_view>(
    {"message.created", "message.edited", "message.recalled", "members.changed", "message.unread", "user.deleted"});

/// It does not depend on where the hook is stored, so it outlasts retries, restarts and `bida migrate`.
std::string webhook_id(const model::Hook& hook);

/// Each hook's `data`. Nothing for a `message.unread` that is no longer true.
std::vector<std::optional<std::string>> webhook_data(model::Source& source, std::span<const model::Hook> hooks);
std::string webhook_body(const model::Hook& hook, std::string_view data);

/// For each reminder that was gone through, the members who have not read its message.
using Reminded = std::vector<std::vector<std::string>>;

/// Goes through the first of `reminders`, as many as a bound on the work allows, and at least one.
Reminded find_unread(model::Source& source, std::span<const model::Hook> reminders);

}  // namespace bida::hooks
