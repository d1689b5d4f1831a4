#pragma once

#include "chat/access.hpp"

namespace bida::chat {

/// Takes one bounded step of a `user.delete`, and says whether there was one under way. The step commits with its own
/// progress, so a restart goes on where it stopped. It reads ranges of what is committed: it must come first in its
/// batch.
bool continue_deletion(State& state, const Policy& policy);

}  // namespace bida::chat
