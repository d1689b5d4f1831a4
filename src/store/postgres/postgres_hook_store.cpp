#include "store/postgres/postgres_hook_store.hpp"

#include <utility>

#include "store/postgres/schema.hpp"
#include "store/postgres/tables.hpp"
#include "store/postgres/writes.hpp"

namespace bida::store {

using namespace model;
using namespace postgres;

namespace {

const std::string hook_session_name = "bida webhooks";

/// A node that runs says something every second. One that is frozen or cut off would keep its lock.
const std::string silent_sender =
    "application_name = $1 AND wait_event_type = 'Client' AND state_change < now() - interval '10 s'";

const std::string count_backlog = R"(
    SELECT count(*) FROM ((SELECT FROM webhooks WHERE queue < $1) UNION ALL (SELECT FROM webhooks WHERE queue > $1)
                          LIMIT 1000000) waiting)";

}  // namespace

PostgresHookStore::PostgresHookStore(std::string url, std::string node_id, std::string cluster_id)
    : url_(std::move(url)), node_id_(std::move(node_id)), cluster_id_(std::move(cluster_id)) {}

std::unique_ptr<Connection> PostgresHookStore::open_session() {
  auto session = std::make_unique<Connection>(url_, hook_session_name);
  replicated_below_ = 0;
  // This frees the lock of a silent sender even if the other nodes' logins may not end its session.
  session->send("SET idle_session_timeout = '10s'");
  if (session->ask<std::string>("SELECT id::text FROM cluster") != cluster_id_) {
    throw Failure("the database is not the one that this node started on");
  }
  return session;
}

void PostgresHookStore::in_session(const std::function<void(Connection&)>& work) {
  try {
    if (!session_) session_ = open_session();
    session_->undoing_on_damage([&] { work(*session_); });
  } catch (const Damaged&) {
    throw;
  } catch (const Failure&) {
    session_.reset();
    throw;
  }
}

void PostgresHookStore::await_standby(Horizon seen) {
  if (seen.transaction_id > replicated_below_) replicated_below_ = commit_heartbeat(*session_, node_id_);
}

bool PostgresHookStore::claim() {
  bool claimed = false;
  in_session([&](Connection& database) {
    database.end_sessions(silent_sender, hook_session_name);
    claimed = database.ask<bool>("SELECT pg_try_advisory_lock(" + webhook_lock + ")");
  });
  return claimed;
}

// Always from the queue's start: numbers are not given out in the order of commits, so a cursor would skip some.
std::vector<Hook> PostgresHookStore::first(HookQueue queue, std::uint64_t until_ms, std::size_t limit) {
  static const std::string sql = [] {
    Table numbered = webhooks_table;
    numbered.rest.push_back({"number", "int8"});
    return numbered.select("WHERE queue = $1 AND time <= $2 ORDER BY time, number LIMIT $3");
  }();
  std::vector<Hook> found;
  in_session([&](Connection& database) {
    database.send(sql, Arguments::of(queue, clamped(until_ms), clamped(limit)), [&](Row& row) {
      fields(row, found.emplace_back());
      row(found.back().key.number);
    });
    Horizon seen;
    seen.fetch(database);
    database.wait();
    if (!found.empty()) await_standby(seen);
  });
  return found;
}

void PostgresHookStore::read(const std::function<void(Source&)>& reading) {
  in_session([&](Connection& database) {
    Common common;
    Snapshot snapshot(database, common, {});
    reading(snapshot);
    await_standby(snapshot.finish());
  });
}

void PostgresHookStore::commit(const Changes& changes) {
  in_session([&](Connection& database) {
    database.send("BEGIN");
    send_changes(database, changes);
    database.send("COMMIT");
    database.wait();
  });
}

std::uint64_t PostgresHookStore::backlog() {
  std::uint64_t count = 0;
  in_session([&](Connection& database) {
    count = database.ask<std::uint64_t>(count_backlog, Arguments::of(HookQueue::reminders));
  });
  return count;
}

}  // namespace bida::store
