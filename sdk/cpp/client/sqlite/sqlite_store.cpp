#include "client/sqlite/sqlite_store.hpp"

#include <algorithm>
#include <limits>

namespace bida::client {
namespace {

constexpr std::uint64_t no_bound = std::numeric_limits<std::uint64_t>::max();
/// How many refusals, and how many answered revs, are remembered.
constexpr std::uint64_t remembered_rows = 100'000;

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

ChatRecord read_chat_record(const Rows& row) {
  return {.chat = row.text(0),
          .last_pos = row.count(1),
          .last_seq = row.count(2),
          .read_seq = row.count(3),
          .unread = row.count(4),
          .muted = row.flag(5),
          .stale = row.flag(6),
          .name = row.text(7),
          .data = row.text(8),
          .owner = row.text(9),
          .held_messages = row.count(10),
          .used_pos = row.count(11),
          .extra = row.text(12)};
}

QueuedEvent read_queued_event(const Rows& row) {
  return {.number = row.count(0),
          .json = row.text(3),
          .chat = row.text(1),
          .seq = row.count(2),
          .doubt = static_cast<Doubt>(row.integer(4))};
}

Error read_error(const Rows& row) {
  return {row.text(0), row.text(1)};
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

/// The statement that takes the content from the queued events which meet the condition. It names the fields that stay,
/// since any other may be content. json_patch() leaves out those that the event lacks.
std::string blanking_where(const std::string& condition) {
  return "UPDATE handler_queue SET json = json_patch('{}', json_object('type', json -> 'type', 'pos', json -> 'pos', "
         "'at', json -> 'at', 'chat', json -> 'chat', 'seq', json -> 'seq', 'from', json -> 'from', "
         "'id', json -> 'id', 'system', json -> 'system', 'recalled', json('true'))) WHERE " +
         condition;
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

void SqliteStore::erase_everything() {
  erase_all_chats();
  database_.script("DELETE FROM outbox; DELETE FROM refusals; DELETE FROM blocks; DELETE FROM handler_queue;");
}

Meta SqliteStore::meta() {
  Rows row = database_.select("SELECT * FROM meta");
  if (!row.next()) throw StoreError("the meta table is empty");
  Meta meta{
      .user = row.text(0), .needs_reload = row.flag(4), .queues_messages = row.flag(5), .held_messages = row.count(6)};
  if (row.flag(1)) meta.cursor = Cursor{row.count(2), row.count(3)};
  return meta;
}

void SqliteStore::put_meta(const Meta& meta) {
  const Cursor cursor = meta.cursor.value_or(Cursor{});
  database_.run(
      "UPDATE meta SET user = ?, has_cursor = ?, pos = ?, at = ?, needs_reload = ?, queues_messages = ?, "
      "held_messages = ?",
      meta.user, meta.cursor.has_value(), cursor.pos, cursor.at, meta.needs_reload, meta.queues_messages,
      meta.held_messages);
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
  database_.run("INSERT INTO outbox (number, id, type, chat, frame, queued_at, seq) VALUES (?, ?, ?, ?, ?, ?, ?)",
                entry.order, entry.id, entry.type, entry.chat, entry.frame, entry.queued_at_ms, entry.seq);
}

void SqliteStore::update_request(const OutboxEntry& entry) {
  database_.run("UPDATE outbox SET state = ?, seq = ?, at = ?, error_code = ?, error_message = ? WHERE number = ?",
                to_string(entry.state), entry.seq, entry.at, entry.error.code, entry.error.message, entry.order);
}

void SqliteStore::rewrite_request(std::uint64_t order, std::string_view frame) {
  database_.run("UPDATE outbox SET frame = ? WHERE number = ?", frame, order);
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

std::optional<OutboxEntry> SqliteStore::first_edit(std::string_view chat, std::uint64_t seq) {
  return first_row(database_.select("SELECT * FROM outbox WHERE chat = ? AND seq = ? AND type = 'edit' AND state = "
                                    "'pending' ORDER BY number LIMIT 1",
                                    chat, seq),
                   read_request);
}

std::optional<Error> SqliteStore::refusal(std::string_view id) {
  return first_row(database_.select("SELECT code, message FROM refusals WHERE id = ?", id), read_error);
}

void SqliteStore::put_refusal(std::string_view id, const Error& error) {
  database_.run("REPLACE INTO refusals VALUES (?, ?, ?)", id, error.code, error.message);
  database_.run("DELETE FROM refusals WHERE rowid <= last_insert_rowid() - ?", remembered_rows);
}

void SqliteStore::erase_refusal(std::string_view id) {
  database_.run("DELETE FROM refusals WHERE id = ?", id);
}

std::optional<ChatRecord> SqliteStore::chat(std::string_view chat) {
  if (unsaved_chat_ && unsaved_chat_->chat == chat) return unsaved_chat_;
  return first_row(database_.select("SELECT * FROM chats WHERE chat = ?", chat), read_chat_record);
}

std::vector<ChatRecord> SqliteStore::chats(std::size_t limit, std::size_t offset) {
  save_chat();
  return all_rows(database_.select("SELECT * FROM chats ORDER BY last_pos DESC LIMIT ? OFFSET ?", limit, offset),
                  read_chat_record);
}

std::vector<std::string> SqliteStore::stale_chats(std::size_t limit) {
  save_chat();
  return all_rows(database_.select("SELECT chat FROM chats WHERE stale LIMIT ?", limit), read_text);
}

std::vector<ChatRecord> SqliteStore::least_used_chats(std::size_t limit) {
  save_chat();
  return all_rows(database_.select("SELECT * FROM chats WHERE held_messages > 1 ORDER BY used_pos LIMIT ?", limit),
                  read_chat_record);
}

std::uint64_t SqliteStore::unread_total() {
  save_chat();
  return first_row(database_.select("SELECT unread FROM meta"), read_count).value_or(0);
}

void SqliteStore::put_chat(const ChatRecord& record) {
  if (unsaved_chat_ && unsaved_chat_->chat != record.chat) save_chat();
  unsaved_chat_ = record;
}

void SqliteStore::save_chat() {
  if (!unsaved_chat_) return;
  const ChatRecord& record = *unsaved_chat_;
  database_.run(
      "INSERT INTO chats VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13) ON CONFLICT DO UPDATE SET "
      "last_pos = ?2, last_seq = ?3, read_seq = ?4, unread = ?5, muted = ?6, stale = ?7, name = ?8, data = ?9, "
      "owner = ?10, held_messages = ?11, used_pos = ?12, extra = ?13",
      record.chat, record.last_pos, record.last_seq, record.read_seq, record.unread, record.muted, record.stale,
      record.name, record.data, record.owner, record.held_messages, record.used_pos, record.extra);
  unsaved_chat_.reset();
}

void SqliteStore::erase_chat(std::string_view chat) {
  save_chat();
  database_.run("DELETE FROM chats WHERE chat = ?", chat);
  database_.run("DELETE FROM messages WHERE chat = ?", chat);
  database_.run("DELETE FROM answered_revs WHERE chat = ?", chat);
  database_.run("DELETE FROM early_recalls WHERE chat = ?", chat);
  erase_members(chat);
}

void SqliteStore::erase_all_chats() {
  unsaved_chat_.reset();
  database_.script(
      "DELETE FROM chats; DELETE FROM messages; DELETE FROM members; DELETE FROM answered_revs; "
      "DELETE FROM early_recalls;");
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

bool SqliteStore::put_message(std::string_view chat, std::uint64_t seq, std::string_view json) {
  database_.run("INSERT OR IGNORE INTO messages VALUES (?, ?, ?)", chat, seq, json);
  if (database_.changed_rows() > 0) return true;
  database_.run("UPDATE messages SET json = ? WHERE chat = ? AND seq = ?", json, chat, seq);
  return false;
}

void SqliteStore::erase_oldest_messages(std::string_view chat, std::uint64_t count) {
  database_.run("DELETE FROM messages WHERE rowid IN (SELECT rowid FROM messages WHERE chat = ? ORDER BY seq LIMIT ?)",
                chat, count);
}

std::uint64_t SqliteStore::answered_rev(std::string_view chat, std::uint64_t seq) {
  return first_row(database_.select("SELECT rev FROM answered_revs WHERE chat = ? AND seq = ?", chat, seq), read_count)
      .value_or(0);
}

void SqliteStore::put_answered_rev(std::string_view chat, std::uint64_t seq, std::uint64_t rev) {
  database_.run("REPLACE INTO answered_revs VALUES (?, ?, ?)", chat, seq, rev);
  database_.run("DELETE FROM answered_revs WHERE rowid <= last_insert_rowid() - ?", remembered_rows);
}

void SqliteStore::put_early_recall(std::string_view chat, std::uint64_t seq, std::uint64_t pos) {
  database_.run("REPLACE INTO early_recalls VALUES (?, ?, ?)", chat, seq, pos);
}

void SqliteStore::erase_early_recall(std::string_view chat, std::uint64_t seq) {
  database_.run("DELETE FROM early_recalls WHERE chat = ? AND seq = ?", chat, seq);
}

std::vector<std::string> SqliteStore::chats_with_early_recalls(std::uint64_t through_pos) {
  return all_rows(database_.select("SELECT DISTINCT chat FROM early_recalls WHERE pos <= ?", through_pos), read_text);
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
  Rows rows = database_.select("SELECT * FROM handler_queue ORDER BY number LIMIT ?", limit);
  std::vector<QueuedEvent> events;
  for (std::size_t bytes = 0; bytes < limit_bytes && rows.next(); bytes += events.back().json.size()) {
    QueuedEvent event = read_queued_event(rows);
    if (event.doubt != Doubt::none) break;
    events.push_back(std::move(event));
  }
  return events;
}

void SqliteStore::dequeue(std::uint64_t through_number) {
  database_.run("DELETE FROM handler_queue WHERE number <= ?", through_number);
}

void SqliteStore::blank_queued(std::string_view chat, std::uint64_t first_seq, std::uint64_t last_seq) {
  static const std::string sql = blanking_where("chat = ? AND seq BETWEEN ? AND ?");
  database_.run(sql.c_str(), chat, first_seq, last_seq);
}

void SqliteStore::doubt_queued(std::string_view chat, Doubt doubt) {
  const auto level = static_cast<std::int64_t>(doubt);
  if (chat.empty()) {
    database_.run("UPDATE handler_queue SET doubt = ?1 WHERE seq > 0 AND doubt < ?1", level);
  } else {
    database_.run("UPDATE handler_queue SET doubt = ?1 WHERE chat = ?2 AND seq > 0 AND doubt < ?1", level, chat);
  }
}

std::optional<QueuedEvent> SqliteStore::first_doubted() {
  return first_row(database_.select("SELECT * FROM handler_queue WHERE doubt ORDER BY number LIMIT 1"),
                   read_queued_event);
}

std::vector<QueuedEvent> SqliteStore::doubted(std::string_view chat, std::uint64_t first_seq, std::uint64_t last_seq,
                                              std::size_t limit) {
  return all_rows(
      database_.select(
          "SELECT * FROM handler_queue WHERE chat = ? AND seq BETWEEN ? AND ? AND doubt ORDER BY seq LIMIT ?", chat,
          first_seq, last_seq, limit),
      read_queued_event);
}

void SqliteStore::end_doubt(std::uint64_t number, bool blank) {
  static const std::string blanking = blanking_where("number = ?");
  database_.run("UPDATE handler_queue SET doubt = 0 WHERE number = ?", number);
  if (blank) database_.run(blanking.c_str(), number);
}

}  // namespace bida::client
