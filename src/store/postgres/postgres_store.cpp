#include "store/postgres/postgres_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "store/encoding.hpp"
#include "store/postgres/schema.hpp"
#include "store/postgres/transaction.hpp"

namespace bida::store {

using namespace postgres;

namespace {

const std::string session_prefix = "bida node ";
constexpr std::chrono::seconds longest_lock_wait(20);
constexpr std::uint32_t fingerprint_mask = INT32_MAX;
const std::string server_start_time = "SELECT extract(epoch FROM pg_postmaster_start_time())::text";

/// The server's own timeout misses a node that froze in the middle of a round trip.
const std::string frozen_node = R"(starts_with(application_name, $1)
    AND wait_event_type = 'Client' AND xact_start IS NOT NULL AND query_start < now() - interval '5 s')";

/// A node that has a claim says something every second. One that is frozen or cut off would keep its lock.
const std::string silent_claimant =
    "application_name = $1 AND wait_event_type = 'Client' AND state_change < now() - interval '10 s'";

}  // namespace

PostgresStore::PostgresStore(Options options) : options_(std::move(options)), common_{Tables(options_.schema)} {
  if (options_.job.empty()) recover();
}

// The writer is connected here and nowhere else, and readers only to the writer's server. So a restart or a failover
// cannot pass unnoticed. The last step is a commit, which vouches for all that a restarted primary shows.
void PostgresStore::recover() {
  latest_commit_.reset();
  unremembered_ = {};
  readers_.clear();
  open_.forget();
  second_writer_.reset();
  writer_.reset();
  common_.numbers_left = 0;
  replicated_below_ = 0;

  if (!options_.job.empty()) {
    open_job_session();
    return;
  }
  const std::string name = session_prefix + options_.node_id;
  writer_ = std::make_unique<Connection>(options_.url, name);
  // A session that this node has given up on may still hold locks, or wait for a standby for ever.
  writer_->end_sessions("application_name = $1", name);
  server_started_ = writer_->ask<std::string>(server_start_time);
  despite_conflicts(*writer_, [this] { join_cluster(); });
  second_writer_ = connect_another();
  check();
}

std::unique_ptr<Connection> PostgresStore::connect_another() {
  auto another = std::make_unique<Connection>(options_.url, session_prefix + options_.node_id);
  if (another->ask<std::string>(server_start_time) != server_started_) {
    throw Failure("the URL leads to more than one primary");
  }
  return another;
}

void PostgresStore::connect_readers() {
  while (options_.job.empty() && readers_.size() < options_.readers) readers_.add(connect_another());
}

bool PostgresStore::has_room() const {
  return !open_.has(*writer_) || (second_writer_ && !open_.has(*second_writer_));
}

Connection& PostgresStore::free_writer() {
  if (!has_room()) sync();
  return open_.has(*writer_) ? *second_writer_ : *writer_;
}

void PostgresStore::open_job_session() {
  writer_ = std::make_unique<Connection>(options_.url, "bida " + options_.job);
  // This frees the claim of a silent node even if the other nodes' logins may not end its session.
  writer_->send("SET idle_session_timeout = '10s'");
  adopt(read_identity(*writer_));
}

void PostgresStore::adopt(const Identity& identity) {
  if (!options_.cluster_id.empty() && identity.cluster_id != options_.cluster_id) {
    throw Failure(
        "the database is not the one that this node started on, nor a copy of it; restart the node to use it");
  }
  options_.cluster_id = identity.cluster_id;
  common_.hash_key = identity.hash_key;
}

void PostgresStore::join_cluster() {
  begin_setup(*writer_, common_.tables, options_.log_upgrade);
  adopt(read_identity(*writer_));
  std::vector<std::uint32_t> fingerprints = options_.secret_fingerprints;
  for (std::uint32_t& fingerprint : fingerprints) fingerprint &= fingerprint_mask;
  if (count_nodes(*writer_, fingerprints) > 0) {
    throw Failure(
        "a node that is running on this database has another secret; give all nodes the same BIDA_SECRET, or, while "
        "changing it, the old one as BIDA_PREVIOUS_SECRET");
  }
  for (const std::uint64_t fingerprint : fingerprints) {
    writer_->send("SELECT pg_advisory_lock_shared(" + node_lock_class + ", $1::int8::int4)", {ordered(fingerprint)});
  }
  writer_->send("COMMIT");
  writer_->wait();
}

void PostgresStore::despite_conflicts(Connection& writer, const std::function<void()>& attempt) {
  const auto give_up_at = std::chrono::steady_clock::now() + longest_lock_wait;
  for (;;) {
    try {
      writer.undoing_on_damage(attempt);
      return;
    } catch (const Conflict&) {
      if (std::chrono::steady_clock::now() > give_up_at) {
        throw Failure("another session has held locks in PostgreSQL for " + std::to_string(longest_lock_wait.count()) +
                      " s; it may be `bida migrate`, or a commit that waits for a synchronous standby");
      }
    }
    writer.send("ROLLBACK");
    writer.end_sessions(frozen_node, session_prefix);
  }
}

void PostgresStore::check() {
  Connection& writer = free_writer();
  despite_conflicts(writer, [&] { commit_heartbeat(writer); });
  connect_readers();
}

void PostgresStore::commit_heartbeat(Connection& connection) {
  // Two threads may store theirs out of order. The lower one is still true.
  replicated_below_ = postgres::commit_heartbeat(connection, options_.node_id);
}

void PostgresStore::await_standby(Connection& connection, Horizon seen) {
  if (seen.transaction_id > replicated_below_) commit_heartbeat(connection);
}

Mark PostgresStore::stage(const Decide& decide) {
  Transaction::LockSet lock_set;
  Changes changes;
  Connection& writer = free_writer();
  despite_conflicts(writer, [&] {
    Transaction transaction(writer, common_, lock_set);
    transaction.run({0}, [&](std::size_t /*index*/) { changes = decide(transaction); });
    if (changes.empty()) {
      await_standby(writer, transaction.roll_back());
    } else {
      transaction.write(changes);
    }
  });
  if (changes.empty()) return open_.latest();
  latest_commit_.emplace(writer, common_);
  unremembered_ = std::move(changes);
  return open_.add(writer);
}

bool PostgresStore::read_from_memory(const Reading& reading) {
  // This is left until now, so that it does not come before the COMMIT, while the locks are held.
  if (!unremembered_.empty()) latest_commit_->remember(std::exchange(unremembered_, {}));
  return latest_commit_ && latest_commit_->try_run(0, [&](std::size_t /*index*/) { reading(*latest_commit_); });
}

void PostgresStore::read(const Readings& readings) {
  if (!options_.job.empty() || readings.place == Readings::Place::owner) return read_on(free_writer(), readings);
  readers_.use(readings.place == Readings::Place::background, [&](Connection& reader) { read_on(reader, readings); });
}

void PostgresStore::read_on(Connection& reader, const Readings& readings) {
  std::vector<std::size_t> indexes(readings.count);
  std::iota(indexes.begin(), indexes.end(), 0);
  Snapshot snapshot(reader, common_);
  reader.undoing_on_damage([&] {
    const auto run = [&](std::size_t index) { readings.run(snapshot, index); };
    if (readings.may_rehearse) {
      snapshot.run(std::move(indexes), run);
    } else {
      std::ranges::for_each(indexes, run);
    }
  });
  await_standby(reader, snapshot.finish());
}

std::uint64_t PostgresStore::queue_length(const Table& queue, std::string_view owner) {
  return free_writer().ask<std::uint64_t>(common_.tables[queue].count, {std::string(owner)});
}

// The claim is a lock of the job's one session, so a node that has lost it can read and commit nothing more for the
// job.
bool PostgresStore::claim(const Table& queue) {
  writer_->end_sessions(silent_claimant, "bida " + options_.job);
  return writer_->ask<bool>(fmt::format("SELECT pg_try_advisory_lock({}, {:d})", claim_lock_class, queue.code));
}

// The index alone answers this if the damaged page has not changed since the last vacuum.
std::optional<std::string> PostgresStore::pass_damage(const Table& table, std::string_view after) {
  const std::string sql = fmt::format("SELECT {0} FROM {1} WHERE {0} > $1 ORDER BY {0} LIMIT 1",
                                      common_.tables[table].key.front().name, table.name);
  try {
    auto next = free_writer().ask<std::string>(sql, {std::string(after)});
    if (!next.empty()) return next;
  } catch (const Damaged&) {
    // The row itself had to be read.
  }
  return std::nullopt;
}

}  // namespace bida::store
