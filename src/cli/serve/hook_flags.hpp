#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "server/server.hpp"

namespace bida::cli {

/// The flags of `bida serve` for webhooks and checks.
class HookFlags {
 public:
  void describe(Flags& flags);
  /// Throws CommandError if the flags do not fit together.
  void apply_to(server::Settings& settings) const;

 private:
  [[nodiscard]] chat::HookTypes chosen_types() const;

  hooks::Settings hooks_;
  std::vector<std::string> secrets_;
  std::vector<std::string> types_;
};

}  // namespace bida::cli
