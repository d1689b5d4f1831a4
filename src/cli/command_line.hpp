#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace bida::cli {

/// Runs the command that `words` name, or prints the help or the version. Throws a usage CommandError for the first
/// mistake in the words, the environment or the config file. No error repeats a value, which may be a secret.
Exit run_command_line(const Commands& commands, const std::vector<std::string>& words);

}  // namespace bida::cli
