#pragma once

#include "world/counters.hpp"

namespace bida::sim {

/// One run: a storm of requests and faults, then a calm in which everything must come to rest and agree. All of it
/// follows from the seed. Throws Violation.
void simulate(std::uint64_t seed, Counters& counters, bool tracing);

}  // namespace bida::sim
