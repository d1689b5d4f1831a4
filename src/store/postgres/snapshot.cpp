#include "store/postgres/snapshot.hpp"

#include <algorithm>

namespace bida::store::postgres {

using namespace model;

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
                Arguments::of(node_id), [&](Row& row) { row(oldest_running, own); });
  database.wait();
  return oldest_running == own ? own + 1 : oldest_running;
}

Snapshot::Snapshot(Connection& connection, Common& common, std::span<const Want> wants) : View(connection, common) {
  Names ids;
  std::vector<Touches::OfInbox> inboxes;
  for (const Want& want : wants) {
    if (!want.user.empty()) ids.emplace(want.user);
    if (want.kind == Want::Kind::events) inboxes.push_back({std::string(want.user), want.after_pos, want.count});
  }
  connection.send("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  horizon_.fetch(connection);
  View::fetch_users(ids);
  fetch_events(inboxes);
  connection.wait();

  inboxes.clear();
  for (const Want& want : wants) {
    if (want.kind != Want::Kind::unsettled) continue;
    const User& record = users_.at(std::string(want.user));
    const std::uint64_t after_pos = std::max({want.after_pos, record.acked_pos, record.floor.pos});
    const std::uint64_t last_pos = want.after_pos + want.count;
    if (last_pos > after_pos) inboxes.push_back({std::string(want.user), after_pos, last_pos - after_pos});
  }
  fetch_events(inboxes);
  connection.wait();
}

Horizon Snapshot::finish() {
  connection_.send("COMMIT");
  connection_.post();
  return horizon_;
}

}  // namespace bida::store::postgres
