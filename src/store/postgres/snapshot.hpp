#pragma once

#include "store/postgres/view.hpp"

namespace bida::store::postgres {

/// What has been seen of other nodes' commits. PostgreSQL shows a commit whose wait for a synchronous standby was cut
/// short, although a failover could still lose it.
struct Horizon {
  /// Every transaction that was seen has an id below this. 0 if there is no synchronous standby to wait for.
  std::uint64_t transaction_id = 0;

  /// Queues the statement that sets it to what `database` sees now.
  void fetch(Connection& database);
};

/// Commits a row and waits for the synchronous standby. Transactions with ids below the result have ended, and the
/// standby has them.
std::uint64_t commit_heartbeat(Connection& database, const std::string& node_id);

/// The database as it is at one moment.
class Snapshot final : public View {
 public:
  Snapshot(Connection& connection, Common& common);

  /// For statements of the caller's own, which then see the same moment.
  Connection& connection() { return connection_; }
  /// It need not be called after a Failure.
  Horizon finish();

 private:
  Horizon horizon_;
};

}  // namespace bida::store::postgres
