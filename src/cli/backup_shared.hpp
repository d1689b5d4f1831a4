// What `bida backup` and `bida restore` have in common.
#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "backup/manifest.hpp"

namespace bida::cli {

/// Runs `work`, which SIGINT and SIGTERM ask to stop, and puts the file system's failures in the user's words.
void run_file_work(const std::function<void(const std::stop_token&)>& work);

/// Indented lines that say what a backup holds.
std::string describe_backup(const backup::Manifest& manifest);

}  // namespace bida::cli
