#pragma once

#include <string>

#include "cli/command.hpp"

namespace bida::cli {

/// Returns `value` if it is long enough for a secret, else throws std::invalid_argument: for a Setter.
const std::string& checked_secret(const std::string& value);

/// Where a server's data and secret are, for the commands that run on its machine.
struct ServerFlags {
  static constexpr std::string_view default_data = "bida-data";

  std::string data{default_data};
  std::string secret;  ///< empty for the data folder's own

  void describe(Flags& flags);
  /// The secret that the server uses. Throws if there is none yet.
  [[nodiscard]] std::string existing_secret() const;
};

}  // namespace bida::cli
