#pragma once

// A user's profile is a Body, so that replacing or erasing it takes it off the disk like any other content.

#include <optional>
#include <string>

#include "chat/state.hpp"

namespace bida::chat {

/// The name in the user's profile, if there is one.
std::optional<std::string> profile_name(State& state, const std::string& user);
void erase_profile(State& state, const std::string& user);

/// As `profiles` shows them. For a user without a profile, what an empty one has.
std::string profile_fields(State& state, const std::string& user);

}  // namespace bida::chat
