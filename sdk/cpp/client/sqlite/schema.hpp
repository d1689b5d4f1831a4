// The state file's tables, in each version of its format.
#pragma once

#include <cstdint>

#include "client/core/store.hpp"
#include "sqlite/database.hpp"

namespace bida::client {

inline constexpr std::int64_t format_version = 2;
inline constexpr std::int64_t application_id = 0x42696461;  // "Bida"

/// Brings a database from that version, which is 0 for an empty one, to `format_version` in one transaction.
void upgrade_schema(sqlite::Database& database, std::int64_t from_version);

}  // namespace bida::client
