#pragma once

// Recording webhooks in the commit that they tell of.

#include <string>

#include "chat/access.hpp"

namespace bida::chat {

/// Records what the policy wants of the hooks for `event`, which `user` has made in `chat`. The event is a `message`,
/// `edited`, `recalled` or `members`, and `seq` is its message's.
void record_hooks(State& state, const Policy& policy, const ChatState& chat, const std::string& user,
                  const Event& event, std::uint64_t seq = 0);

}  // namespace bida::chat
