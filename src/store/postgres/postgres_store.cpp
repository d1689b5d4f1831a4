#include "store/postgres/postgres_store.hpp"

#include <algorithm>
#include <exception>
#include <future>

#include "store/postgres/schema.hpp"
#include "store/postgres/transaction.hpp"

namespace bida::store {

using namespace model;
using namespace postgres;

namespace {

const std::string session_prefix = "bida node ";
constexpr std::chrono::seconds longest_lock_wait(20);
constexpr std::uint32_t fingerprint_mask = INT32_MAX;
/// In looks at one inbox: the work that is worth another connection, and the work of a query.
constexpr std::size_t work_per_share = 1024;
constexpr std::size_t work_of_query = 512;

/// The server's own timeout misses a node that froze in the middle of a round trip.
const std::string frozen_node = R"(starts_with(application_name, $1)
    AND wait_event_type = 'Client' AND xact_start IS NOT NULL AND query_start < now() - interval '5 s')";

std::size_t work_of(const Want& want) {
  return want.kind == Want::Kind::query ? work_of_query : 1;
}

}  // namespace

PostgresStore::PostgresStore(Options options) : options_(std::move(options)) {
  recover();
}

// Connections are made here and nowhere else. So a restart or a failover breaks one that is in use, and cannot pass
// unnoticed. The last step is a commit, which vouches for all that a restarted primary shows.
void PostgresStore::recover() {
  latest_commit_.reset();
  readers_.clear();
  writer_.reset();
  common_ = {};
  replicated_below_ = 0;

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

void PostgresStore::join_cluster() {
  const Identity identity = begin_setup(*writer_);
  if (!cluster_id_.empty() && identity.cluster_id != cluster_id_) {
    throw Failure(
        "the database is not the one that this node started on, nor a copy of it; restart the node to use it");
  }
  std::vector<std::uint32_t> fingerprints = options_.secret_fingerprints;
  for (std::uint32_t& fingerprint : fingerprints) fingerprint &= fingerprint_mask;
  if (count_nodes(*writer_, fingerprints) > 0) {
    throw Failure(
        "a node that is running on this database has another secret; give all nodes the same BIDA_SECRET, or, while "
        "changing it, the old one as BIDA_PREVIOUS_SECRET");
  }
  for (const std::uint64_t fingerprint : fingerprints) {
    writer_->send("SELECT pg_advisory_lock_shared(" + node_lock_class + ", $1::int8::int4)",
                  Arguments::of(fingerprint));
  }
  writer_->send("COMMIT");
  writer_->wait();
  cluster_id_ = identity.cluster_id;
  common_.hash_key = identity.hash_key;
}

void PostgresStore::despite_conflicts(const std::function<void()>& attempt) {
  const auto give_up_at = std::chrono::steady_clock::now() + longest_lock_wait;
  for (;;) {
    try {
      return writer_->undoing_on_damage(attempt);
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

Changes PostgresStore::transact(const Touches& touches, const Decide& decide) {
  Touches found;
  Changes changes;
  Horizon seen;
  despite_conflicts([&] {
    Transaction transaction(*writer_, common_, found);
    transaction.load(touches);
    changes = decide(transaction);
    if (changes.empty()) {
      seen = transaction.roll_back();
    } else {
      transaction.commit(changes);
    }
  });
  await_standby(seen);
  if (!changes.empty()) {
    latest_commit_.emplace(*writer_, common_)
        .absorb_inboxes({.users = changes.users, .bodies = changes.bodies, .erased_bodies = changes.erased_bodies});
  }
  return changes;
}

void PostgresStore::commit(const Changes& changes) {
  transact({}, [&](Source&) { return changes; });
}

void PostgresStore::read(std::size_t count, const WantOf& want_of, const Reading& reading) {
  Share from_database;
  std::vector<std::size_t> from_memory;
  for (std::size_t index = 0; index < count; ++index) {
    const Want want = want_of(index);
    if (want.latest_commit_will_do && latest_commit_ &&
        latest_commit_->holds_inbox(std::string(want.user), want.after_pos, want.count)) {
      from_memory.push_back(index);
    } else {
      from_database.indexes.push_back(index);
      from_database.wants.push_back(want);
    }
  }

  const std::vector<Share> shares = share_out(std::move(from_database));
  std::vector<std::future<Horizon>> parts;
  for (std::size_t part = 0; part < shares.size(); ++part) {
    // The first runs on this thread.
    parts.push_back(std::async(part == 0 ? std::launch::deferred : std::launch::async,
                               [&, part] { return read_share(*readers_[part], shares[part], reading); }));
  }
  Horizon seen;
  // Damage in one share must not hide that another's connection has failed.
  std::exception_ptr damage;
  for (std::future<Horizon>& part : parts) {
    try {
      seen.transaction_id = std::max(seen.transaction_id, part.get().transaction_id);
    } catch (const Damaged&) {
      damage = std::current_exception();
    }
  }
  if (damage) std::rethrow_exception(damage);
  for (const std::size_t index : from_memory) reading(*latest_commit_, index);
  await_standby(seen);
}

std::vector<PostgresStore::Share> PostgresStore::share_out(Share all) const {
  std::size_t total_work = 0;
  for (const Want& want : all.wants) total_work += work_of(want);
  const std::size_t fair_work = std::max(work_per_share, (total_work + readers_.size() - 1) / readers_.size());
  std::vector<Share> shares;
  std::size_t work = 0;
  for (std::size_t item = 0; item < all.wants.size(); ++item) {
    if (work >= shares.size() * fair_work) shares.emplace_back();
    shares.back().indexes.push_back(all.indexes[item]);
    shares.back().wants.push_back(all.wants[item]);
    work += work_of(all.wants[item]);
  }
  return shares;
}

Horizon PostgresStore::read_share(Connection& reader, const Share& share, const Reading& reading) {
  Horizon seen;
  reader.undoing_on_damage([&] {
    Snapshot snapshot(reader, common_, share.wants);
    for (const std::size_t index : share.indexes) reading(snapshot, index);
    seen = snapshot.finish();
  });
  return seen;
}

// The index alone answers this if the damaged page has not changed since the last vacuum.
std::optional<std::string> PostgresStore::pass_damaged_users(std::string_view after) {
  try {
    auto id = writer_->ask<std::string>("SELECT id FROM users WHERE id > $1 ORDER BY id LIMIT 1", Arguments::of(after));
    if (!id.empty()) return id;
  } catch (const Damaged&) {
    // The row itself had to be read.
  }
  return std::nullopt;
}

}  // namespace bida::store
