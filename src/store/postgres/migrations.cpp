// How a database comes from nothing, or from an older release's schema, to this release's. Tables and columns that are
// merely new need no statement here: they follow from their declarations.

#include <fmt/format.h>
#include <array>

#include "store/encoding.hpp"
#include "store/postgres/schema.hpp"

namespace bida::store::postgres {

namespace {

constexpr std::chrono::hours migration_patience(1);
constexpr std::chrono::seconds backfill_log_period(5);

struct Migration {
  /// The oldest version whose nodes can go on running afterwards. A step that only adds tables, columns and event types
  /// keeps the one before it, which is what lets nodes be upgraded one at a time. A new error code or type of webhook
  /// does not only add: an older node could not read it.
  std::uint64_t oldest_compatible;
  /// These run in one transaction, after which the declared tables and columns are added.
  std::string_view statements;
  /// Then this is repeated, each time in a transaction of its own, to go through the data a bounded part at a time. It
  /// takes the place that it last gave, '' at first. It gives the next place, or null at the end, and a count of rows.
  std::string_view backfill;
};

// Times are Unix milliseconds. 0 and '' stand for "none". Ids are compared byte for byte. Tables whose rows change with
// every message leave room in each page and index no column that changes so often: an update then touches no index.
constexpr std::string_view first_schema = R"(
  CREATE TABLE cluster (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    hash_key bytea NOT NULL DEFAULT uuid_send(gen_random_uuid()));
  INSERT INTO cluster DEFAULT VALUES;
  COMMENT ON TABLE cluster IS 'One row. id names the NATS subjects; hash_key keys requests.hash.';

  CREATE SEQUENCE numbers INCREMENT 4096 START 4096;
  COMMENT ON SEQUENCE numbers IS 'Ranges of numbers for bodies and chats. Never seq or pos, which have no holes.';

  CREATE TABLE users (
    head_pos bigint NOT NULL DEFAULT 0,
    head_at bigint NOT NULL DEFAULT 0,
    floor_pos bigint NOT NULL DEFAULT 0,
    floor_at bigint NOT NULL DEFAULT 0,
    oldest_at bigint NOT NULL DEFAULT 0,
    acked_pos bigint NOT NULL DEFAULT 0,
    unread bigint NOT NULL DEFAULT 0,
    blocks bigint NOT NULL DEFAULT 0,
    id text COLLATE "C" PRIMARY KEY,
    highest_id text NOT NULL DEFAULT '',
    banned boolean NOT NULL DEFAULT false,
    deleting boolean NOT NULL DEFAULT false) WITH (fillfactor = 40);
  COMMENT ON TABLE users IS 'Each inbox holds the events above floor_pos, up to head_pos.';

  CREATE TABLE events (
    pos bigint NOT NULL,
    at bigint NOT NULL,
    seq bigint NOT NULL,
    body bigint NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    type text NOT NULL,
    chat text NOT NULL,
    sender text NOT NULL,
    fields text NOT NULL,
    PRIMARY KEY (user_id, pos)) WITH (autovacuum_vacuum_scale_factor = 0.05);
  COMMENT ON TABLE events IS 'The inboxes. An event''s JSON fields are in its body, or else in fields.';

  CREATE TABLE chats (
    number bigint NOT NULL DEFAULT 0,
    last_seq bigint NOT NULL DEFAULT 0,
    member_count bigint NOT NULL DEFAULT 0,
    joinings bigint NOT NULL DEFAULT 0,
    key text COLLATE "C" PRIMARY KEY,
    owner text NOT NULL DEFAULT '',
    all_history boolean NOT NULL DEFAULT false) WITH (fillfactor = 40);
  COMMENT ON TABLE chats IS 'key is group:ID, or users: and two ids with a tab between them.';

  CREATE TABLE profiles (
    chat text COLLATE "C" PRIMARY KEY,
    name text,
    data text);
  COMMENT ON TABLE profiles IS 'Each group''s name and data, as JSON.';

  CREATE TABLE members (
    joining bigint NOT NULL,
    joined_pos bigint NOT NULL,
    first_seq bigint NOT NULL,
    read_seq bigint NOT NULL,
    delivered_seq bigint NOT NULL,
    unread bigint NOT NULL,
    last_pos bigint NOT NULL,
    recency bigint GENERATED ALWAYS AS ((last_pos + 1023) / 1024) STORED,
    chat text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    muted boolean NOT NULL,
    has_written boolean NOT NULL,
    PRIMARY KEY (chat, user_id)) WITH (fillfactor = 40);
  CREATE INDEX members_by_recency ON members (user_id, recency) WHERE recency > 0;
  COMMENT ON TABLE members IS 'last_pos orders a user''s chat list. recency is a coarse copy that seldom changes.';

  CREATE TABLE messages (
    chat_number bigint NOT NULL,
    seq bigint NOT NULL,
    at bigint NOT NULL,
    reply_to bigint NOT NULL,
    sender text NOT NULL,
    request_id text NOT NULL,
    system boolean NOT NULL,
    recalled boolean NOT NULL,
    bodies bigint[] NOT NULL,
    reactions text NOT NULL,
    PRIMARY KEY (chat_number, seq));
  COMMENT ON TABLE messages IS 'bodies has the message as sent, then each edit. reactions is JSON.';

  CREATE TABLE bodies (
    id bigint PRIMARY KEY,
    fields text NOT NULL) WITH (autovacuum_vacuum_threshold = 0, autovacuum_vacuum_scale_factor = 0);
  COMMENT ON TABLE bodies IS 'JSON fields that many events share. All content is here, and a recall overwrites it.';

  CREATE TABLE requests (
    user_id text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    hash bytea NOT NULL,
    error text,
    detail text NOT NULL,
    PRIMARY KEY (user_id, id));
  COMMENT ON TABLE requests IS 'The first result of every write, which a repeat of its id gets again.';

  CREATE TABLE links (
    user_id text COLLATE "C" NOT NULL,
    chat text COLLATE "C" NOT NULL,
    PRIMARY KEY (user_id, chat));
  COMMENT ON TABLE links IS 'The chats that a user was ever in or wrote to.';

  CREATE TABLE blocks (
    blocker text COLLATE "C" NOT NULL,
    user_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (blocker, user_id));

  CREATE TABLE deletions (
    user_id text COLLATE "C" PRIMARY KEY,
    chat text NOT NULL,
    erased_seq bigint NOT NULL);
  COMMENT ON TABLE deletions IS 'How far each user.delete under way has come.';

  CREATE TABLE webhooks (
    queue bigint NOT NULL,
    time bigint NOT NULL,
    number bigint GENERATED ALWAYS AS IDENTITY,
    type bigint NOT NULL,
    at bigint NOT NULL,
    chat_number bigint NOT NULL,
    seq bigint NOT NULL,
    body bigint NOT NULL,
    refusals bigint NOT NULL,
    chat text NOT NULL,
    user_id text NOT NULL,
    fields text NOT NULL,
    PRIMARY KEY (queue, time, number)) WITH (autovacuum_vacuum_scale_factor = 0, vacuum_truncate = false);
  COMMENT ON TABLE webhooks IS 'Those that wait. queue 0 is to be sent, 1 may become message.unread, 2 was set aside.';

  CREATE TABLE heartbeats (
    slot integer PRIMARY KEY,
    node text NOT NULL,
    at timestamptz NOT NULL) WITH (fillfactor = 40);
  COMMENT ON TABLE heartbeats IS 'Each node commits here every second, to learn that commits work and are replicated.';
)";

// Version 2 also brings the errors `conflict` and `damaged` and the webhook `user.deleted`.
//
// The search index is no declared table, since it is never copied: src/search builds it from the others. A page is not
// compressed, so that reading it is quick. Without `fastupdate` a look-up has no list of pending keys to go through.
constexpr std::string_view second_schema = R"(
  DROP INDEX members_by_recency;

  CREATE TABLE search_pages (
    first_seq bigint NOT NULL,
    last_seq bigint NOT NULL,
    first_time bigint NOT NULL,
    last_time bigint NOT NULL,
    chat_number bigint NOT NULL,
    edits bigint NOT NULL,
    is_closed boolean NOT NULL,
    chat text COLLATE "C" NOT NULL,
    entries bytea NOT NULL,
    PRIMARY KEY (chat, first_seq))
    WITH (toast_tuple_target = 8160, autovacuum_vacuum_threshold = 0, autovacuum_vacuum_scale_factor = 0);
  CREATE INDEX search_pages_by_time ON search_pages (chat, first_time, first_seq);
  COMMENT ON TABLE search_pages IS 'The search index: the folded text of consecutive messages.';

  CREATE TABLE search_keys (
    first_seq bigint NOT NULL,
    chat text COLLATE "C" NOT NULL,
    keys bigint[] NOT NULL,
    PRIMARY KEY (chat, first_seq)) WITH (autovacuum_vacuum_threshold = 0, autovacuum_vacuum_scale_factor = 0);
  CREATE INDEX search_keys_by_key ON search_keys USING gin (keys) WITH (fastupdate = off);
  COMMENT ON TABLE search_keys IS 'Hashes of the words in a row of search_pages.';

  CREATE TABLE search_state (
    version bigint PRIMARY KEY,
    mark bigint NOT NULL DEFAULT 0,
    built_to text);
  COMMENT ON TABLE search_state IS 'How far the search index has come. Delete the row to have it built again.';
)";

/// Version 1 had that index in place of the table of chat lists. Its place is a member's chat and user, on two lines.
constexpr std::string_view fill_chat_lists = R"(
  WITH part AS (
    SELECT chat, user_id, last_pos FROM members
    WHERE (chat, user_id) > (split_part($1, E'\n', 1), split_part($1, E'\n', 2)) ORDER BY chat, user_id LIMIT 4096),
  listed AS (
    INSERT INTO chat_lists (user_id, rank, chat) SELECT user_id, -1 - last_pos, chat FROM part WHERE last_pos > 0)
  SELECT (SELECT chat || E'\n' || user_id FROM part ORDER BY chat DESC, user_id DESC LIMIT 1), count(*) FROM part)";

/// A schema's version is how many of these it has had. Add one for each release that changes a declaration, and never
/// change one that was released.
constexpr auto migrations = std::to_array<Migration>({{1, first_schema}, {2, second_schema, fill_chat_lists}});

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

}  // namespace bida::store::postgres
