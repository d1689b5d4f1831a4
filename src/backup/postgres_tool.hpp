#pragma once

#include <stop_token>
#include <string>
#include <vector>

namespace bida::backup {

/// Runs pg_dump or pg_restore from the PATH, on the database at `url` unless that is empty. The URL's password goes
/// through the environment, where other users cannot read it. Throws the tool's complaint if it fails.
void run_postgres_tool(std::vector<std::string> command, const std::string& url, const std::stop_token& stop);

}  // namespace bida::backup
