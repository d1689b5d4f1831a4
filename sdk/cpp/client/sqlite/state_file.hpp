// Making, checking and deleting the file that holds a client's state.
#pragma once

#include <filesystem>

#include "bida/result.hpp"
#include "sqlite/database.hpp"

namespace bida::client {

/// The sqlite::Fail of the SDK's databases.
void throw_store_error(int status, const char* message);

/// Opens the file, or makes it readable by its owner alone. No other connection can open it while the result lives.
/// Fails with `state_in_use`, `newer_format` or `storage`.
Result<sqlite::Database> open_state_file(const std::filesystem::path& path);

/// Deletes a file with its log. The caller still has it open, so that no other client can have.
Status delete_state_file(const std::filesystem::path& path);

}  // namespace bida::client
