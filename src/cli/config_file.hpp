#pragma once

#include <string>
#include <vector>

namespace bida::cli {

struct ConfigEntry {
  std::string place;    ///< "FILE:LINE", for error messages.
  std::string section;  ///< The command named by the [section] above it; empty before the first.
  std::string key;      ///< Spelled as the flag is: lower case, with hyphens.
  std::string value;
};

/// Reads `key = value` lines, in file order. Throws a usage CommandError that names the line and never quotes a value.
std::vector<ConfigEntry> read_config_file(const std::string& path);

}  // namespace bida::cli
