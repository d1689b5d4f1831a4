#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "server/server.hpp"

namespace bida::cli {

/// The flags of `bida serve` for where it listens, TLS and CORS.
class NetworkFlags {
 public:
  void describe(Flags& flags);
  /// Throws CommandError if the flags do not fit together.
  void apply_to(server::Settings& settings) const;

 private:
  server::Address listen_;
  std::optional<server::Address> metrics_listen_;
  std::string tls_certificate_;
  std::string tls_key_;
  std::vector<std::string> origins_;
};

}  // namespace bida::cli
