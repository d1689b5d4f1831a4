#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace bida::cli {

/// What the command line holds for each flag or positional that it names, in order.
using Arguments = std::map<std::string, std::vector<std::string>>;

/// Sorts the words after the command's name among `flags`. Returns nothing when they ask for --help, and throws a
/// usage CommandError when they do not fit.
std::optional<Arguments> parse_arguments(const Flags& flags, const std::vector<std::string>& words);

}  // namespace bida::cli
