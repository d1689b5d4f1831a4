#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace bida::backup {

/// Runs pg_dump or pg_restore from the PATH, on the database at `url` unless that is empty. The URL's password goes
/// through the environment, where other users cannot read it. Throws the tool's complaint if it fails.
///
/// `on_line` is given each line that the tool prints, with its line break. If it throws, the tool is ended.
void run_postgres_tool(std::vector<std::string> command, const std::string& url, const std::stop_token& stop,
                       const std::function<void(std::string_view)>& on_line = {});

}  // namespace bida::backup
