#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/postgres/statements.hpp"
#include "store/store.hpp"

namespace bida::store::postgres {

/// Each call of the sequence `numbers` reserves this many, up to the one that it gives.
inline constexpr std::uint64_t numbers_per_range = 4096;

/// Advisory locks, as SQL arguments. The first number of each spells "bida", "bidb" and so on.
inline const std::string setup_lock = "1651074145, 1";
/// A running node holds a shared lock of this class for each of its secrets, whose fingerprint is the second number.
inline const std::string node_lock_class = "1651074146";
/// The second number of these two is a queue's code: for a transaction that scans it, and for Store::claim().
inline const std::string queue_lock_class = "1651074147";
inline const std::string claim_lock_class = "1651074148";

struct Identity {
  std::string cluster_id;
  std::string hash_key;
};

/// Begins a transaction that no other node's start overlaps, with the schema made or brought up to date. Throws
/// Failure if the schema is too new for this release.
void begin_setup(Connection& database, const Tables& tables, const UpgradeLog& log);
Identity read_identity(Connection& database);

/// Whether anything has been stored in a database that has the schema.
bool has_data(Connection& database);

/// Counts the running nodes, but for those that have one of these fingerprints. Fingerprints are below 2^31.
std::uint64_t count_nodes(Connection& database, const std::vector<std::uint32_t>& but_fingerprints = {});

}  // namespace bida::store::postgres
