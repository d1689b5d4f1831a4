#include "store/postgres/postgres_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <future>

#include "store/encoding.hpp"
#include "store/postgres/schema.hpp"
#include "store/postgres/transaction.hpp"

namespace bida::store {

using namespace postgres;

namespace {

const std::string session_prefix = "bida node ";
constexpr std::chrono::seconds longest_lock_wait(20);
constexpr std::uint32_t fingerprint_mask = INT32_MAX;
/// How many readings are worth another connection.
constexpr std::size_t light_readings_per_share = 1024;
constexpr std::size_t heavy_readings_per_share = 2;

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

// Connections are made here and nowhere else. So a restart or a failover breaks one that is in use, and cannot pass
// unnoticed. The last step is a commit, which vouches for all that a restarted primary shows.
void PostgresStore::recover() {
  latest_commit_.reset();
  readers_.clear();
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
  const std::string server_started = "SELECT extract(epoch FROM pg_postmaster_start_time())::text";
  const auto server = writer_->ask<std::string>(server_started);
  despite_conflicts([this] { join_cluster(); });
  while (readers_.size() < options_.readers) {
    Connection& reader = *readers_.emplace_back(std::make_unique<Connection>(options_.url, name));
    if (reader.ask<std::string>(server_started) != server) throw Failure("the URL leads to more than one primary");
  }
  check();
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

void PostgresStore::despite_conflicts(const std::function<void()>& attempt) {
  const auto give_up_at = std::chrono::steady_clock::now() + longest_lock_wait;
  for (;;) {
    try {
      writer_->undoing_on_damage(attempt);
      return;
    } catch (const Conflict&) {
      if (std::chrono::steady_clock::now() > give_up_at) {
        throw Failure("another session has held locks in PostgreSQL for " + std::to_string(longest_lock_wait.count()) +
                      " s; it may be `bida migrate`, or a commit that waits for a synchronous standby");
      }
    }
    writer_->send("ROLLBACK");
    writer_->end_sessions(frozen_node, session_prefix);
  }
}

void PostgresStore::check() {
  despite_conflicts([this] { replicated_below_ = commit_heartbeat(*writer_, options_.node_id); });
}

void PostgresStore::await_standby(Horizon seen) {
  if (seen.transaction_id > replicated_below_) check();
}

void PostgresStore::transact(const Decide& decide) {
  Transaction::LockSet lock_set;
  Changes changes;
  Horizon seen;
  despite_conflicts([&] {
    Transaction transaction(*writer_, common_, lock_set);
    transaction.run({0}, [&](std::size_t /*index*/) { changes = decide(transaction); });
    if (changes.empty()) {
      seen = transaction.roll_back();
    } else {
      transaction.commit(changes);
    }
  });
  await_standby(seen);
  if (!changes.empty()) latest_commit_.emplace(*writer_, common_).remember(changes);
}

void PostgresStore::read(const Readings& readings) {
  std::vector<std::size_t> indexes;
  for (std::size_t index = 0; index < readings.count; ++index) {
    const bool may_use_memory =
        latest_commit_ && readings.latest_commit_will_do && readings.latest_commit_will_do(index);
    const auto from_memory = [&](std::size_t /*same*/) { readings.run(*latest_commit_, index); };
    if (!may_use_memory || !latest_commit_->try_run(index, from_memory)) indexes.push_back(index);
  }

  const std::size_t connections = std::max<std::size_t>(readers_.size(), 1);
  const std::size_t share_size = std::max(readings.are_heavy ? heavy_readings_per_share : light_readings_per_share,
                                          (indexes.size() + connections - 1) / connections);
  std::vector<std::future<Horizon>> shares;
  for (std::span rest(indexes); !rest.empty();) {
    const std::span share = rest.first(std::min(share_size, rest.size()));
    rest = rest.subspan(share.size());
    Connection* reader = readers_.empty() ? writer_.get() : readers_[shares.size()].get();
    // The first runs on this thread.
    shares.push_back(std::async(shares.empty() ? std::launch::deferred : std::launch::async,
                                [&, reader, share] { return read_share(*reader, share, readings); }));
  }
  Horizon seen;
  // Damage in one share must not hide that another's connection has failed.
  std::exception_ptr damage;
  for (std::future<Horizon>& share : shares) {
    try {
      seen.transaction_id = std::max(seen.transaction_id, share.get().transaction_id);
    } catch (const Damaged&) {
      damage = std::current_exception();
    }
  }
  if (damage) std::rethrow_exception(damage);
  await_standby(seen);
}

Horizon PostgresStore::read_share(Connection& reader, std::span<const std::size_t> indexes, const Readings& readings) {
  Snapshot snapshot(reader, common_);
  reader.undoing_on_damage([&] {
    const auto run = [&](std::size_t index) { readings.run(snapshot, index); };
    if (readings.may_rehearse) {
      snapshot.run({indexes.begin(), indexes.end()}, run);
    } else {
      std::ranges::for_each(indexes, run);
    }
  });
  return snapshot.finish();
}

std::uint64_t PostgresStore::queue_length(const Table& queue, std::string_view owner) {
  return writer_->ask<std::uint64_t>(common_.tables[queue].count, {std::string(owner)});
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
    auto next = writer_->ask<std::string>(sql, {std::string(after)});
    if (!next.empty()) return next;
  } catch (const Damaged&) {
    // The row itself had to be read.
  }
  return std::nullopt;
}

}  // namespace bida::store
