#pragma once

#include "oracle/reference.hpp"
#include "world/world.hpp"

namespace bida::sim {

/// Requires `frame` to be the right answer to `request`, given all that is durable. `decided` says that this very
/// request was decided in a commit, and so is no repeat.
void check_answer(World& world, const Reference& known, const std::string& caller, const protocol::Request& request,
                  bool decided, std::string_view frame);

}  // namespace bida::sim
