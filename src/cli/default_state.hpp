#pragma once

#include <filesystem>
#include <string_view>

namespace bida::cli {

/// $XDG_STATE_HOME/bida/SERVER/USER.COMMAND.db, whose folder is made if absent. Each command is a device of its own,
/// so that one user's `tail`, `send` and `chat` can run side by side.
std::filesystem::path default_state(std::string_view url, std::string_view user, std::string_view command);

}  // namespace bida::cli
