#pragma once

#include "model/changes.hpp"
#include "store/postgres/connection.hpp"

namespace bida::store::postgres {

/// Queues the statements that make these changes: one for each table, however many rows, but for deletions.
void send_changes(Connection& database, const model::Changes& changes);

}  // namespace bida::store::postgres
