#include "store/postgres/schema.hpp"

#include <fmt/format.h>

#include "store/encoding.hpp"
#include "store/postgres/migrations.hpp"

namespace bida::store::postgres {
namespace {

constexpr std::chrono::hours migration_patience(1);
constexpr std::chrono::seconds backfill_log_period(5);
constexpr std::size_t cluster_hash_key_bytes = 16;

/// Only what is missing is made, so that a role may run on a schema that another has made for it.
constexpr std::string_view version_table = R"(
  IF to_regnamespace('bida') IS NULL THEN CREATE SCHEMA bida; END IF;
  IF to_regclass('bida.versions') IS NULL THEN
    CREATE TABLE bida.versions (
      version bigint PRIMARY KEY,
      oldest_compatible bigint NOT NULL,
      applied_at timestamptz NOT NULL DEFAULT now());
  END IF;
  IF NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = 'bida.versions'::regclass AND attname = 'backfill') THEN
    ALTER TABLE bida.versions ADD COLUMN backfill text;
  END IF;
)";

void send_script(Connection& database, std::string_view statements) {
  database.send("DO $script$ BEGIN " + std::string(statements) + " END $script$");
}

/// The last row of the table `versions`.
struct Version {
  std::uint64_t number = 0;
  std::uint64_t oldest_compatible = 0;
  std::optional<std::string> backfill;  ///< the place that its backfill has come to, until that is done
};

/// Begins a transaction that no other node's start overlaps.
Version lock_version(Connection& database) {
  Version version;
  database.set_patience(Connection::usual_patience);
  database.send("BEGIN");
  database.send("SELECT pg_advisory_xact_lock(" + setup_lock + ")");
  // Locking a table is what makes this session notice the ones that another has made meanwhile.
  database.send("SELECT count(*) FROM pg_namespace WHERE nspname = 'bida'");
  send_script(database, version_table);
  database.send("SELECT version, oldest_compatible, backfill FROM versions ORDER BY version DESC LIMIT 1", {},
                [&](Row& row) {
                  row(version.number, version.oldest_compatible);
                  if (!row.skip_null()) version.backfill = row.text();
                });
  database.wait();
  if (version.oldest_compatible > migrations.size()) {
    throw Failure(fmt::format(
        "the database has schema version {}, and this release knows only up to {}; run a newer release of bida",
        version.number, migrations.size()));
  }
  return version;
}

void apply_next_migration(Connection& database, const Tables& tables, Version& version) {
  const Migration& migration = migrations.at(version.number);
  const bool only_adds = version.number == 0 || migration.oldest_compatible == version.oldest_compatible;
  version = {version.number + 1, migration.oldest_compatible};
  if (!only_adds && count_nodes(database) > 0) {
    throw Failure(fmt::format(
        "this release needs schema version {}, which older nodes cannot use; stop all nodes before starting it",
        version.number));
  }
  database.set_patience(migration_patience);
  database.send("SET LOCAL statement_timeout = 0");
  send_script(database, migration.statements);
  send_script(database, tables.missing_from(database));
  database.send("INSERT INTO versions (version, oldest_compatible) VALUES ($1, $2)",
                {ordered(version.number), ordered(version.oldest_compatible)});
  database.wait();
  database.set_patience(Connection::usual_patience);
  if (!migration.backfill.empty()) version.backfill = "";
}

/// Gives how many rows it has gone through.
std::uint64_t backfill_some(Connection& database, Version& version) {
  std::uint64_t rows = 0;
  database.send(std::string(migrations.at(version.number - 1).backfill), {*version.backfill}, [&](Row& row) {
    version.backfill = row.skip_null() ? std::nullopt : std::optional<std::string>(row.text());
    row(rows);
  });
  database.wait();
  database.send("UPDATE versions SET backfill = nullif($2, '') WHERE version = $1",
                {ordered(version.number), version.backfill.value_or("")});
  return rows;
}

/// Each part that has data is committed with its place, so after a kill any node goes on from there. A transaction is
/// open before and after.
void upgrade(Connection& database, const Tables& tables, Version version, const UpgradeLog& log) {
  const auto is_behind = [&] {
    return version.number < migrations.size() || (version.number == migrations.size() && version.backfill);
  };
  if (!is_behind()) return;
  const bool is_new = version.number == 0;
  const auto report = [&](std::string_view news) {
    if (log && !is_new) log(fmt::format("upgrading the database to schema version {}: {}", migrations.size(), news));
  };
  report(version.backfill ? "going on from where it was interrupted" : "starting");
  std::uint64_t rows = 0;
  auto log_due = std::chrono::steady_clock::now() + backfill_log_period;
  while (is_behind()) {
    if (!version.backfill) {
      apply_next_migration(database, tables, version);
      continue;
    }
    rows += backfill_some(database, version);
    if (!version.backfill) continue;
    database.send("COMMIT");
    version = lock_version(database);
    if (std::chrono::steady_clock::now() < log_due) continue;
    report(fmt::format("{} rows so far", rows));
    log_due = std::chrono::steady_clock::now() + backfill_log_period;
  }
  report(fmt::format("{} rows, done", rows));
}

}  // namespace

void begin_setup(Connection& database, const Tables& tables, const UpgradeLog& log) {
  upgrade(database, tables, lock_version(database), log);
}

Identity read_identity(Connection& database) {
  Identity identity;
  database.send("SELECT id::text, hash_key FROM cluster", {},
                [&](Row& row) { row(identity.cluster_id, identity.hash_key); });
  database.wait();
  if (identity.hash_key.size() != cluster_hash_key_bytes) throw Failure("the table bida.cluster has lost its row");
  return identity;
}

bool has_data(Connection& database) {
  return database.ask<bool>("SELECT EXISTS (SELECT FROM users) OR EXISTS (SELECT FROM requests)");
}

std::uint64_t count_nodes(Connection& database, const std::vector<std::uint32_t>& but_fingerprints) {
  static const std::string sql = R"(
      SELECT count(*) FROM (
        SELECT FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 2 AND classid = )" +
                                 node_lock_class + R"(
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
        GROUP BY pid HAVING NOT bool_or(objid::int8 = ANY ($1::text::int8[]))) nodes)";
  return database.ask<std::uint64_t>(sql, {fmt::format("{{{}}}", fmt::join(but_fingerprints, ","))});
}

}  // namespace bida::store::postgres
