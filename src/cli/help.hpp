#pragma once

#include <string>

#include "cli/command.hpp"

namespace bida::cli {

/// What `bida --help` prints.
std::string program_help(const Commands& commands);

/// What `bida COMMAND --help` prints.
std::string command_help(const Command::About& about, const Flags& flags);

}  // namespace bida::cli
