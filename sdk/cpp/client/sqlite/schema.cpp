#include "client/sqlite/schema.hpp"

#include <array>
#include <span>
#include <string>

namespace bida::client {
namespace {

constexpr const char* to_version_1 = R"(
  CREATE TABLE meta (
    user TEXT NOT NULL, has_cursor INTEGER NOT NULL, pos INTEGER NOT NULL, at INTEGER NOT NULL,
    needs_reload INTEGER NOT NULL, queues_messages INTEGER NOT NULL);
  INSERT INTO meta VALUES ('', 0, 0, 0, 0, 0);

  CREATE TABLE outbox (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, type TEXT NOT NULL, chat TEXT NOT NULL, frame TEXT NOT NULL,
    queued_at INTEGER NOT NULL, state TEXT NOT NULL DEFAULT 'pending', seq INTEGER NOT NULL DEFAULT 0,
    at INTEGER NOT NULL DEFAULT 0, error_code TEXT NOT NULL DEFAULT '', error_message TEXT NOT NULL DEFAULT '');
  CREATE INDEX outbox_by_chat ON outbox (chat);
  CREATE INDEX outbox_failed ON outbox (number) WHERE state = 'failed';

  CREATE TABLE chats (
    chat TEXT PRIMARY KEY, last_pos INTEGER NOT NULL, last_seq INTEGER NOT NULL, read_seq INTEGER NOT NULL,
    unread INTEGER NOT NULL, muted INTEGER NOT NULL, stale INTEGER NOT NULL, name TEXT NOT NULL, data TEXT NOT NULL,
    owner TEXT NOT NULL);
  CREATE INDEX chats_by_pos ON chats (last_pos);
  CREATE INDEX chats_stale ON chats (chat) WHERE stale;

  CREATE TABLE messages (chat TEXT NOT NULL, seq INTEGER NOT NULL, json TEXT NOT NULL, PRIMARY KEY (chat, seq));

  CREATE TABLE members (
    chat TEXT NOT NULL, user TEXT NOT NULL, read_seq INTEGER NOT NULL, delivered_seq INTEGER NOT NULL,
    PRIMARY KEY (chat, user)) WITHOUT ROWID;

  CREATE TABLE blocks (user TEXT PRIMARY KEY) WITHOUT ROWID;

  CREATE TABLE handler_queue (number INTEGER PRIMARY KEY, chat TEXT NOT NULL, seq INTEGER NOT NULL, json TEXT NOT NULL);
  CREATE INDEX handler_queue_by_message ON handler_queue (chat, seq);
)";

// Version 1 loaded the blocks only on request, skipped `updated` events, and dropped the fields that it did not know.
// So all that its files hold is marked to be loaded again. Nothing goes before then, so that they still open offline.
constexpr const char* to_version_2 = R"(
  ALTER TABLE chats ADD COLUMN held_messages INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE chats ADD COLUMN used_pos INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE chats ADD COLUMN extra TEXT NOT NULL DEFAULT '{}';
  ALTER TABLE chats ADD COLUMN lacks_fields INTEGER NOT NULL DEFAULT 0;
  UPDATE chats SET
    held_messages = (SELECT count(*) FROM messages WHERE messages.chat = chats.chat),
    used_pos = last_pos, stale = 1, lacks_fields = 1;
  CREATE INDEX chats_by_use ON chats (used_pos) WHERE held_messages > 1;

  ALTER TABLE meta ADD COLUMN held_messages INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE meta ADD COLUMN unread INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE meta ADD COLUMN rights TEXT NOT NULL DEFAULT '';
  UPDATE meta SET
    needs_reload = has_cursor,
    held_messages = (SELECT coalesce(sum(held_messages), 0) FROM chats),
    unread = (SELECT coalesce(sum(unread), 0) FROM chats WHERE NOT muted);
  CREATE TRIGGER count_unread_on_insert AFTER INSERT ON chats WHEN NOT new.muted BEGIN
    UPDATE meta SET unread = unread + new.unread;
  END;
  CREATE TRIGGER count_unread_on_update AFTER UPDATE ON chats BEGIN
    UPDATE meta SET unread = unread + iif(new.muted, 0, new.unread) - iif(old.muted, 0, old.unread);
  END;
  CREATE TRIGGER count_unread_on_delete AFTER DELETE ON chats WHEN NOT old.muted BEGIN
    UPDATE meta SET unread = unread - old.unread;
  END;

  UPDATE outbox SET seq = frame ->> 'seq' WHERE type = 'edit';
  DROP INDEX outbox_by_chat;
  CREATE INDEX outbox_sends ON outbox (chat) WHERE type = 'send';
  CREATE INDEX outbox_edits ON outbox (chat, seq) WHERE type = 'edit' AND state = 'pending';
  CREATE INDEX outbox_clears ON outbox (chat, seq) WHERE type = 'clear' AND state = 'pending';
  CREATE INDEX outbox_profiles ON outbox (number) WHERE type = 'profile.set' AND state = 'pending';

  ALTER TABLE outbox ADD COLUMN files TEXT NOT NULL DEFAULT '';
  CREATE TABLE past_uploads (key TEXT PRIMARY KEY, uploads TEXT NOT NULL);

  ALTER TABLE members ADD COLUMN moderator INTEGER NOT NULL DEFAULT 0;
  CREATE TABLE profiles (user TEXT PRIMARY KEY, name TEXT NOT NULL, avatar TEXT NOT NULL, data TEXT NOT NULL);
  ALTER TABLE meta ADD COLUMN doubts_profiles INTEGER NOT NULL DEFAULT 0;

  ALTER TABLE handler_queue ADD COLUMN doubt INTEGER NOT NULL DEFAULT 0;
  CREATE INDEX handler_queue_doubted ON handler_queue (number) WHERE doubt;

  CREATE TABLE refusals (id TEXT PRIMARY KEY, code TEXT NOT NULL, message TEXT NOT NULL);
  CREATE TABLE answered_revs (chat TEXT NOT NULL, seq INTEGER NOT NULL, rev INTEGER NOT NULL, PRIMARY KEY (chat, seq));
  CREATE TABLE early_recalls (
    chat TEXT NOT NULL, seq INTEGER NOT NULL, pos INTEGER NOT NULL, PRIMARY KEY (chat, seq)) WITHOUT ROWID;
)";

constexpr std::array<const char*, format_version> upgrades{to_version_1, to_version_2};

}  // namespace

void upgrade_schema(sqlite::Database& database, std::int64_t from_version) {
  std::string sql = "BEGIN;";
  for (const char* upgrade : std::span(upgrades).subspan(static_cast<std::size_t>(from_version))) sql += upgrade;
  sql += "PRAGMA application_id = " + std::to_string(application_id) + ";";
  sql += "PRAGMA user_version = " + std::to_string(format_version) + "; COMMIT;";
  database.script(sql.c_str());
}

}  // namespace bida::client
