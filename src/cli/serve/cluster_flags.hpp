#pragma once

#include "cli/command.hpp"
#include "server/server.hpp"

namespace bida::cli {

/// The flags of `bida serve` that make it a node of a cluster.
class ClusterFlags {
 public:
  void describe(Flags& flags);
  /// Throws CommandError if the flags do not fit together, or `settings` have no secret for the nodes to share.
  void apply_to(server::Settings& settings) const;

 private:
  server::Cluster cluster_;
  std::int64_t readers_ = static_cast<std::int64_t>(cluster_.readers);
};

}  // namespace bida::cli
