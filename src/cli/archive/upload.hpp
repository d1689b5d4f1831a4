#pragma once

#include "cli/archive/local_files.hpp"
#include "cli/archive/remote.hpp"

namespace bida::cli::archive {

/// Uploads the file at `path` and gives its id, or the server's refusal. After an outage it goes on from the last byte
/// that was stored. It throws what Patience does.
Result<std::string> upload(Remote& remote, const fs::path& path, const LocalFile& file);

}  // namespace bida::cli::archive
