#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/postgres/connection.hpp"

namespace bida::store::postgres {

/// Each call of the sequence `numbers` reserves this many, up to the one that it gives.
inline constexpr std::uint64_t numbers_per_range = 4096;

/// Advisory locks, as SQL arguments. The first number of each spells "bida", "bidb".
inline const std::string setup_lock = "1651074145, 1";
inline const std::string deletion_lock = "1651074145, 2";
inline const std::string webhook_lock = "1651074145, 3";
/// A running node holds a shared lock of this class for each of its secrets, whose fingerprint is the second number.
inline const std::string node_lock_class = "1651074146";

struct Identity {
  std::string cluster_id;
  std::string hash_key;
};

/// Begins a transaction that no other node's start overlaps, and in it makes the schema or brings it up to date. Throws
/// Failure if the schema is too new for this release.
Identity begin_setup(Connection& database);

/// Counts the running nodes, but for those that have one of these fingerprints. Fingerprints are below 2^31.
std::uint64_t count_nodes(Connection& database, const std::vector<std::uint32_t>& but_fingerprints = {});

}  // namespace bida::store::postgres
