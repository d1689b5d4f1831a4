#include "client/sqlite/sqlite_store.hpp"

#include <algorithm>
#include <limits>

namespace bida::client {
namespace {

constexpr std::uint64_t no_bound = std::numeric_limits<std::uint64_t>::max();

// The read_* functions take the columns in the order that the tables declare them.

OutboxEntry read_request(const Rows& row) {
  const std::string state = row.text(6);
  OutboxEntry entry{.order = row.count(0),
                    .id = row.text(1),
                    .type = row.text(2),
                    .chat = row.text(3),
                    .frame = row.text(4),
                    .queued_at_ms = row.integer(5),
                    .seq = row.count(7),
                    .at = row.integer(8),
                    .error = {row.text(9), row.text(10)}};
  if (state == to_string(State::sent)) entry.state = State::sent;
  if (state == to_string(State::failed)) entry.state = State::failed;
  return entry;
}

ChatRecord read_chat(const Rows& row) {
  return {.chat = row.text(0),
          .last_pos = row.count(1),
          .last_seq = row.count(2),
          .read_seq = row.count(3),
          .unread = row.count(4),
          .muted = row.flag(5),
          .stale = row.flag(6),
          .name = row.text(7),
          .data = row.text(8),
          .owner = row.text(9)};
}

Member read_member(const Rows& row) {
  return {.user = row.text(1), .read_seq = row.count(2), .delivered_seq = row.count(3)};
}

std::string read_text(const Rows& row) {
  return row.text(0);
}

std::uint64_t read_count(const Rows& row) {
  return row.count(0);
}

template <typename T>
std::optional<T> first_row(Rows rows, T (*read)(const Rows&)) {
  if (!rows.next()) return std::nullopt;
  return read(rows);
}

template <typename T>
std::vector<T> all_rows(Rows rows, T (*read)(const Rows&)) {
  std::vector<T> values;
  while (rows.next()) values.push_back(read(rows));
  return values;
}

template <typename T>
std::vector<T> reversed(std::vector<T> values) {
  std::reverse(values.begin(), values.end());
  return values;
}

}  // namespace

void SqliteStore::begin() {
  database_.run("BEGIN");
}

void SqliteStore::commit() {
  save_chat();
  database_.run("COMMIT");
}

void SqliteStore::rollback() noexcept {
  unsaved_chat_.reset();
  database_.rollback();
}

void SqliteStore::purge() {
  // Pages are scrubbed on their way from the log to the file. The cached ones are not, so they must be read again.
  database_.script("PRAGMA wal_checkpoint(TRUNCATE); PRAGMA shrink_memory;");
}

Meta SqliteStore::meta() {
  Rows row = database_.select("SELECT * FROM meta");
  if (!row.next()) throw StoreError("the meta table is empty");
  Meta meta{.user = row.text(0), .needs_reload = row.flag(4), .queues_messages = row.flag(5)};
  if (row.flag(1)) meta.cursor = Cursor{row.count(2), row.count(3)};
  return meta;
}

void SqliteStore::put_meta(const Meta& meta) {
  const Cursor cursor = meta.cursor.value_or(Cursor{});
  database_.run("UPDATE meta SET user = ?, has_cursor = ?, pos = ?, at = ?, needs_reload = ?, queues_messages = ?",
                meta.user, meta.cursor.has_value(), cursor.pos, cursor.at, meta.needs_reload, meta.queues_messages);
}

OutboxTotals SqliteStore::outbox_totals() {
  Rows row = database_.select(
      "SELECT sum(state = 'pending'), sum((state = 'pending') * length(CAST(frame AS BLOB))), sum(state = 'failed'), "
      "max(number), sum((state = 'failed') * length(CAST(frame AS BLOB))) FROM outbox");
  row.next();
  return {.pending = row.count(0),
          .pending_bytes = row.count(1),
          .failed = row.count(2),
          .last_order = row.count(3),
          .failed_bytes = row.count(4)};
}

std::optional<OutboxEntry> SqliteStore::request(std::string_view id) {
  return first_row(database_.select("SELECT * FROM outbox WHERE id = ?", id), read_request);
}

void SqliteStore::add_request(const OutboxEntry& entry) {
  database_.run("INSERT INTO outbox (number, id, type, chat, frame, queued_at) VALUES (?, ?, ?, ?, ?, ?)", entry.order,
                entry.id, entry.type, entry.chat, entry.frame, entry.queued_at_ms);
}

void SqliteStore::update_request(const OutboxEntry& entry) {
  database_.run("UPDATE outbox SET state = ?, seq = ?, at = ?, error_code = ?, error_message = ? WHERE number = ?",
                to_string(entry.state), entry.seq, entry.at, entry.error.code, entry.error.message, entry.order);
}

void SqliteStore::erase_request(std::uint64_t order) {
  database_.run("DELETE FROM outbox WHERE number = ?", order);
}

std::size_t SqliteStore::erase_sent_requests(std::uint64_t through_order) {
  database_.run("DELETE FROM outbox WHERE number <= ? AND state = 'sent'", through_order);
  return database_.changed_rows();
}

std::vector<OutboxEntry> SqliteStore::pending_requests(std::uint64_t after_order, std::size_t limit,
                                                       std::size_t limit_bytes) {
  Rows rows = database_.select("SELECT * FROM outbox WHERE number > ? AND state = 'pending' ORDER BY number LIMIT ?",
                               after_order, limit);
  std::vector<OutboxEntry> entries;
  for (std::size_t bytes = 0; bytes < limit_bytes && rows.next(); bytes += entries.back().frame.size()) {
    entries.push_back(read_request(rows));
  }
  return entries;
}

std::vector<OutboxEntry> SqliteStore::failed_requests(std::size_t limit) {
  return all_rows(database_.select("SELECT * FROM outbox WHERE state = 'failed' ORDER BY number LIMIT ?", limit),
                  read_request);
}

std::vector<OutboxEntry> SqliteStore::sends(std::string_view chat, std::size_t limit) {
  return reversed(
      all_rows(database_.select("SELECT * FROM outbox WHERE chat = ? AND type = 'send' ORDER BY number DESC LIMIT ?",
                                chat, limit),
               read_request));
}

std::optional<ChatRecord> SqliteStore::chat(std::string_view chat) {
  if (unsaved_chat_ && unsaved_chat_->chat == chat) return unsaved_chat_;
  return first_row(database_.select("SELECT * FROM chats WHERE chat = ?", chat), read_chat);
}

std::vector<ChatRecord> SqliteStore::chats(std::size_t limit, std::size_t offset) {
  save_chat();
  return all_rows(database_.select("SELECT * FROM chats ORDER BY last_pos DESC LIMIT ? OFFSET ?", limit, offset),
                  read_chat);
}

std::vector<std::string> SqliteStore::stale_chats(std::size_t limit) {
  save_chat();
  return all_rows(database_.select("SELECT chat FROM chats WHERE stale LIMIT ?", limit), read_text);
}

std::uint64_t SqliteStore::unread_total() {
  save_chat();
  return first_row(database_.select("SELECT sum(unread) FROM chats WHERE NOT muted"), read_count).value_or(0);
}

void SqliteStore::put_chat(const ChatRecord& record) {
  if (unsaved_chat_ && unsaved_chat_->chat != record.chat) save_chat();
  unsaved_chat_ = record;
}

void SqliteStore::save_chat() {
  if (!unsaved_chat_) return;
  const ChatRecord& record = *unsaved_chat_;
  database_.run(
      "INSERT INTO chats VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT DO UPDATE SET last_pos = ?2, "
      "last_seq = ?3, read_seq = ?4, unread = ?5, muted = ?6, stale = ?7, name = ?8, data = ?9, owner = ?10",
      record.chat, record.last_pos, record.last_seq, record.read_seq, record.unread, record.muted, record.stale,
      record.name, record.data, record.owner);
  unsaved_chat_.reset();
}

void SqliteStore::erase_chat(std::string_view chat) {
  save_chat();
  database_.run("DELETE FROM chats WHERE chat = ?", chat);
  database_.run("DELETE FROM messages WHERE chat = ?", chat);
  erase_members(chat);
}

void SqliteStore::erase_all_chats() {
  unsaved_chat_.reset();
  database_.script("DELETE FROM chats; DELETE FROM messages; DELETE FROM members;");
}

std::optional<std::string> SqliteStore::message(std::string_view chat, std::uint64_t seq) {
  return first_row(database_.select("SELECT json FROM messages WHERE chat = ? AND seq = ?", chat, seq), read_text);
}

std::vector<std::string> SqliteStore::messages(std::string_view chat, const Range& range) {
  if (range.after && range.before == 0) {
    return all_rows(database_.select("SELECT json FROM messages WHERE chat = ? AND seq > ? ORDER BY seq LIMIT ?", chat,
                                     *range.after, range.limit),
                    read_text);
  }
  return reversed(all_rows(
      database_.select("SELECT json FROM messages WHERE chat = ? AND seq > ? AND seq < ? ORDER BY seq DESC LIMIT ?",
                       chat, range.after.value_or(0), range.before == 0 ? no_bound : range.before, range.limit),
      read_text));
}

std::uint64_t SqliteStore::oldest_seq(std::string_view chat) {
  return first_row(database_.select("SELECT min(seq) FROM messages WHERE chat = ?", chat), read_count).value_or(0);
}

void SqliteStore::put_message(std::string_view chat, std::uint64_t seq, std::string_view json) {
  database_.run("INSERT INTO messages VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET json = ?3", chat, seq, json);
}

std::vector<Member> SqliteStore::members(std::string_view chat) {
  return all_rows(database_.select("SELECT * FROM members WHERE chat = ? ORDER BY user", chat), read_member);
}

std::optional<Member> SqliteStore::member(std::string_view chat, std::string_view user) {
  return first_row(database_.select("SELECT * FROM members WHERE chat = ? AND user = ?", chat, user), read_member);
}

void SqliteStore::put_member(std::string_view chat, const Member& member) {
  database_.run("REPLACE INTO members VALUES (?, ?, ?, ?)", chat, member.user, member.read_seq, member.delivered_seq);
}

void SqliteStore::erase_members(std::string_view chat) {
  database_.run("DELETE FROM members WHERE chat = ?", chat);
}

std::vector<std::string> SqliteStore::blocks() {
  return all_rows(database_.select("SELECT user FROM blocks ORDER BY user"), read_text);
}

void SqliteStore::set_block(std::string_view user, bool on) {
  database_.run(on ? "INSERT OR IGNORE INTO blocks VALUES (?)" : "DELETE FROM blocks WHERE user = ?", user);
}

void SqliteStore::enqueue(std::string_view chat, std::uint64_t seq, std::string_view json) {
  database_.run("INSERT INTO handler_queue (chat, seq, json) VALUES (?, ?, ?)", chat, seq, json);
}

std::vector<QueuedEvent> SqliteStore::queued(std::size_t limit, std::size_t limit_bytes) {
  Rows rows = database_.select("SELECT number, json FROM handler_queue ORDER BY number LIMIT ?", limit);
  std::vector<QueuedEvent> events;
  for (std::size_t bytes = 0; bytes < limit_bytes && rows.next(); bytes += events.back().json.size()) {
    events.push_back({.number = rows.count(0), .json = rows.text(1)});
  }
  return events;
}

void SqliteStore::dequeue(std::uint64_t through_number) {
  database_.run("DELETE FROM handler_queue WHERE number <= ?", through_number);
}

void SqliteStore::blank_queued(std::string_view chat, std::uint64_t first_seq, std::uint64_t last_seq) {
  database_.run(
      "UPDATE handler_queue SET json = json_set(json_remove(json, '$.text', '$.data', '$.replyTo'), '$.recalled', "
      "json('true')) WHERE chat = ? AND seq BETWEEN ? AND ?",
      chat, first_seq, last_seq);
}

}  // namespace bida::client
