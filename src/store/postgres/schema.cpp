#include "store/postgres/schema.hpp"

#include <array>

namespace bida::store::postgres {
namespace {

struct Migration {
  /// The oldest version whose nodes can go on running afterwards. A step that only adds keeps the one before it, which
  /// is what lets nodes be upgraded one at a time. A new event type or error code does not only add: an old node
  /// could not read it.
  std::uint64_t oldest_compatible;
  std::string_view statements;
};

constexpr std::chrono::hours migration_patience(1);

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

// It also brings the error `conflict` and the webhook `user.deleted`, which older nodes cannot read.
constexpr std::string_view second_schema = R"(
  ALTER TABLE users ADD COLUMN revoked_at bigint NOT NULL DEFAULT 0;
  COMMENT ON COLUMN users.revoked_at IS 'Tokens that were issued up to this time are refused.';
)";

/// A schema's version is how many of these it has had. Add at the end, and never change one that was released.
constexpr auto migrations = std::to_array<Migration>({{1, first_schema}, {2, second_schema}});

/// Only what is missing is made, so that a role may run on a schema that another has made for it.
constexpr std::string_view version_table = R"(
  IF to_regnamespace('bida') IS NULL THEN CREATE SCHEMA bida; END IF;
  IF to_regclass('bida.versions') IS NULL THEN
    CREATE TABLE bida.versions (
      version bigint PRIMARY KEY,
      oldest_compatible bigint NOT NULL,
      applied_at timestamptz NOT NULL DEFAULT now());
  END IF;
)";

void send_script(Connection& database, std::string_view statements) {
  database.send("DO $script$ BEGIN " + std::string(statements) + " END $script$");
}

void apply_migration(Connection& database, std::uint64_t version) {
  const Migration& migration = migrations.at(version - 1);
  const bool only_adds = version == 1 || migration.oldest_compatible == migrations.at(version - 2).oldest_compatible;
  if (!only_adds && count_nodes(database) > 0) {
    throw Failure("this release needs schema version " + std::to_string(version) +
                  ", which older nodes cannot use; stop all nodes before starting it");
  }
  database.set_patience(migration_patience);
  database.send("SET LOCAL statement_timeout = 0");
  send_script(database, migration.statements);
  database.send("INSERT INTO versions (version, oldest_compatible) VALUES ($1, $2)",
                Arguments::of(version, migration.oldest_compatible));
  database.wait();
  database.set_patience(Connection::usual_patience);
}

}  // namespace

Identity begin_setup(Connection& database) {
  std::uint64_t version = 0;
  std::uint64_t oldest_compatible = 0;
  database.set_patience(Connection::usual_patience);
  database.send("BEGIN");
  database.send("SELECT pg_advisory_xact_lock(" + setup_lock + ")");
  // Locking a table is what makes this session notice the ones that another has made meanwhile.
  database.send("SELECT count(*) FROM pg_namespace WHERE nspname = 'bida'");
  send_script(database, version_table);
  database.send("SELECT version, oldest_compatible FROM versions ORDER BY version DESC LIMIT 1", {},
                [&](Row& row) { row(version, oldest_compatible); });
  database.wait();
  if (oldest_compatible > migrations.size()) {
    throw Failure("the database has schema version " + std::to_string(version) +
                  ", and this release knows only up to " + std::to_string(migrations.size()) +
                  "; run a newer release of bida");
  }
  while (version < migrations.size()) apply_migration(database, ++version);

  Identity identity;
  database.send("SELECT id::text, hash_key FROM cluster", {},
                [&](Row& row) { row(identity.cluster_id, identity.hash_key); });
  database.wait();
  if (identity.hash_key.size() != model::RequestHash().size()) throw Failure("the table bida.cluster has lost its row");
  return identity;
}

std::uint64_t count_nodes(Connection& database, const std::vector<std::uint32_t>& but_fingerprints) {
  static const std::string sql = R"(
      SELECT count(*) FROM (
        SELECT FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 2 AND classid = )" +
                                 node_lock_class + R"(
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
        GROUP BY pid HAVING NOT bool_or(objid::int8 = ANY ($1::text::int8[]))) nodes)";
  const std::vector<std::uint64_t> numbers(but_fingerprints.begin(), but_fingerprints.end());
  return database.ask<std::uint64_t>(sql, Arguments::of(numbers));
}

}  // namespace bida::store::postgres
