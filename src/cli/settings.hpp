#pragma once

#include <string>
#include <string_view>

#include "cli/arguments.hpp"
#include "cli/command.hpp"

namespace bida::cli {

/// "BIDA_ACK_TIMEOUT" for "ack-timeout".
std::string environment_name(std::string_view flag_name);

/// The variable's value; empty when it is not set. Call it before starting threads.
std::string environment_value(const std::string& name);

/// The command's own flags, and --config.
Flags flags_of(Command& command);

/// Gives each of `flags` its value from `arguments`, else the environment, else the config file. One file can serve
/// all `commands`, so a key is a mistake only when none of them has it. Throws a usage CommandError for the first
/// mistake.
void apply_settings(const Commands& commands, std::string_view command_name, const Flags& flags,
                    const Arguments& arguments);

}  // namespace bida::cli
