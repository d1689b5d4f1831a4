#pragma once

#include <memory>

#include "client/core/store.hpp"
#include "sqlite/database.hpp"

namespace bida::client {

/// The Store over a database from state_file.hpp.
std::unique_ptr<Store> make_sqlite_store(sqlite::Database database);

}  // namespace bida::client
