#include "store/postgres/snapshot.hpp"

namespace bida::store::postgres {

void Horizon::fetch(Connection& database) {
  database.send(R"(SELECT pg_snapshot_xmax(pg_current_snapshot())::text::int8
                   WHERE current_setting('synchronous_standby_names') <> '')",
                {}, [this](Row& row) { row(transaction_id); });
}

// The standby takes the log in order. So this commit vouches for every transaction that had ended before it.
std::uint64_t commit_heartbeat(Connection& database, const std::string& node_id) {
  std::uint64_t oldest_running = 0;
  std::uint64_t own = 0;
  database.send(R"(
      INSERT INTO heartbeats (slot, node, at) VALUES (pg_backend_pid() % 1024, $1, now())
      ON CONFLICT (slot) DO UPDATE SET node = excluded.node, at = excluded.at
      RETURNING pg_snapshot_xmin(pg_current_snapshot())::text::int8, pg_current_xact_id()::text::int8)",
                {node_id}, [&](Row& row) { row(oldest_running, own); });
  database.wait();
  return oldest_running == own ? own + 1 : oldest_running;
}

// These two statements go with the first fetch.
Snapshot::Snapshot(Connection& connection, Common& common) : View(connection, common) {
  connection.send("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  horizon_.fetch(connection);
}

Horizon Snapshot::finish() {
  // If nothing was fetched, the horizon is still to come.
  connection_.wait();
  connection_.send("COMMIT");
  connection_.post();
  return horizon_;
}

}  // namespace bida::store::postgres
