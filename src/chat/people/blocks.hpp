#pragma once

#include <string>
#include <vector>

#include "chat/state.hpp"

namespace bida::chat {

bool has_blocked(State& state, const std::string& blocker, const std::string& user);
/// The block must not be as `on` says already.
void set_block(State& state, const std::string& blocker, const std::string& user, bool on);
/// As committed, in ascending order.
std::vector<std::string> blocked_users(State& state, const std::string& blocker);

}  // namespace bida::chat
