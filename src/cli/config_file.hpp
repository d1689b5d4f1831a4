#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"

namespace bida::cli {

/// The --config file: `key = value` lines, at the top or under a `[command]`. Its mistakes are thrown as a usage
/// CommandError that names the line and never quotes a value.
///
/// CLI11's reader (2.1, 2.4) would silently change secrets: it splits a value at commas, and ends it at a comment
/// character within a word. It also takes a byte order mark for a part of the first key, knows no line numbers, and
/// lets the file beat the environment.
class ConfigFile {
 public:
  /// One file can serve all commands, so a key at the top is a mistake only when none of them has it.
  explicit ConfigFile(const std::string& path);

  /// Gives `flag` its value from the section of `command`, else from the top of the file, if either has one.
  void apply(const Flag& flag, std::string_view command) const;

 private:
  struct Entry {
    std::string place;    ///< "FILE:LINE", for error messages.
    std::string section;  ///< Empty at the top of the file.
    std::string key;      ///< Spelled as the flag is: lower case, with hyphens.
    std::string value;
  };

  std::vector<Entry> entries_;
};

}  // namespace bida::cli
