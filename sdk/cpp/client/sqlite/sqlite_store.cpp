#include "client/sqlite/sqlite_store.hpp"

#include <algorithm>
#include <limits>

#include "client/core/message_json.hpp"

namespace bida::client {
namespace {

constexpr std::uint64_t no_bound = std::numeric_limits<std::uint64_t>::max();
/// How many refusals, and how many answered revs, are remembered.
constexpr std::uint64_t remembered_rows = 100'000;
constexpr std::uint64_t remembered_profiles = 10'000;
constexpr std::uint64_t remembered_uploads = 10'000;

/// The column `files` is a JSON array, or empty for a request that has none.
std::string encode_outbox_files(const std::vector<OutboxFile>& files) {
  if (files.empty()) return {};
  protocol::ArrayWriter array;
  for (const OutboxFile& file : files) {
    protocol::ObjectWriter out;
    out.string("copy", file.copy).string("name", file.name).string("type", file.type).integer("size", file.size);
    array.add(out.string("sha256", file.sha256).string("upload", file.upload).flag("finished", file.finished).take());
  }
  return array.take();
}

std::vector<OutboxFile> decode_outbox_files(const std::string& column) {
  std::vector<OutboxFile> files;
  if (column.empty()) return files;
  const Json array = parse_stored(column);
  for (const Json& file : array.items()) {
    files.push_back({.copy = text_of(file["copy"]),
                     .name = text_of(file["name"]),
                     .type = text_of(file["type"]),
                     .size = number_of(file["size"]),
                     .sha256 = text_of(file["sha256"]),
                     .upload = text_of(file["upload"]),
                     .finished = file["finished"].boolean()});
  }
  return files;
}

// The read_* functions take the columns in the order that the tables declare them.

OutboxEntry read_request(const sqlite::Rows& row) {
  const std::string state = row.text(6);
  OutboxEntry entry{.order = row.count(0),
                    .id = row.text(1),
                    .type = row.text(2),
                    .chat = row.text(3),
                    .frame = row.text(4),
                    .queued_at_ms = row.integer(5),
                    .seq = row.count(7),
                    .at = row.integer(8),
                    .error = {row.text(9), row.text(10)},
                    .files = decode_outbox_files(row.text(11))};
  if (state == to_string(State::sent)) entry.state = State::sent;
  if (state == to_string(State::failed)) entry.state = State::failed;
  return entry;
}

ChatRecord read_chat_record(const sqlite::Rows& row) {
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
          .extra = row.text(12),
          .lacks_fields = row.flag(13)};
}

QueuedEvent read_queued_event(const sqlite::Rows& row) {
  return {.number = row.count(0),
          .json = row.text(3),
          .chat = row.text(1),
          .seq = row.count(2),
          .doubt = static_cast<Doubt>(row.integer(4))};
}

Error read_error(const sqlite::Rows& row) {
  return {row.text(0), row.text(1)};
}

Member read_member(const sqlite::Rows& row) {
  return {.user = row.text(1),
          .read_seq = row.count(2),
          .delivered_seq = row.count(3),
          .role = row.flag(4) ? Role::moderator : Role::member};
}

Profile read_profile_row(const sqlite::Rows& row) {
  return {.user = row.text(0), .name = row.text(1), .avatar = row.text(2), .data = row.text(3)};
}

std::string read_text(const sqlite::Rows& row) {
  return row.text(0);
}

std::uint64_t read_count(const sqlite::Rows& row) {
  return row.count(0);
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

class SqliteStore final : public Store {
 public:
  explicit SqliteStore(sqlite::Database database) : database_(std::move(database)) {}

  void begin() override { database_.run("BEGIN"); }

  void commit() override {
    save_chat();
    database_.run("COMMIT");
  }

  void rollback() noexcept override {
    unsaved_chat_.reset();
    database_.rollback();
  }

  void purge() override {
    // Pages are scrubbed on their way from the log to the file. The cached ones are not, so they must be read again.
    database_.script("PRAGMA wal_checkpoint(TRUNCATE); PRAGMA shrink_memory;");
  }

  void erase_everything() override {
    erase_all_chats();
    database_.script(
        "DELETE FROM outbox; DELETE FROM refusals; DELETE FROM blocks; DELETE FROM handler_queue; DELETE FROM "
        "profiles; DELETE FROM past_uploads;");
  }

  Meta meta() override {
    sqlite::Rows row = database_.select("SELECT * FROM meta");
    if (!row.next()) throw StoreError("the meta table is empty");
    Meta meta{.user = row.text(0),
              .needs_reload = row.flag(4),
              .queues_messages = row.flag(5),
              .held_messages = row.count(6),
              .rights = row.text(8),
              .doubts_profiles = row.flag(9)};
    if (row.flag(1)) meta.cursor = Cursor{row.count(2), row.count(3)};
    return meta;
  }

  void put_meta(const Meta& meta) override {
    const Cursor cursor = meta.cursor.value_or(Cursor{});
    database_.run(
        "UPDATE meta SET user = ?, has_cursor = ?, pos = ?, at = ?, needs_reload = ?, queues_messages = ?, "
        "held_messages = ?, rights = ?, doubts_profiles = ?",
        meta.user, meta.cursor.has_value(), cursor.pos, cursor.at, meta.needs_reload, meta.queues_messages,
        meta.held_messages, meta.rights, meta.doubts_profiles);
  }

  OutboxTotals outbox_totals() override {
    sqlite::Rows row = database_.select(
        "SELECT sum(state = 'pending'), sum((state = 'pending') * length(CAST(frame AS BLOB))), sum(state = 'failed'), "
        "max(number), sum((state = 'failed') * length(CAST(frame AS BLOB))) FROM outbox");
    row.next();
    return {.pending = row.count(0),
            .pending_bytes = row.count(1),
            .failed = row.count(2),
            .last_order = row.count(3),
            .failed_bytes = row.count(4),
            .copied_bytes = copied_bytes()};
  }

  std::optional<OutboxEntry> request(std::string_view id) override {
    return first_row(read_request, "SELECT * FROM outbox WHERE id = ?", id);
  }

  void add_request(const OutboxEntry& entry) override {
    database_.run(
        "INSERT INTO outbox (number, id, type, chat, frame, queued_at, seq, files) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        entry.order, entry.id, entry.type, entry.chat, entry.frame, entry.queued_at_ms, entry.seq,
        encode_outbox_files(entry.files));
  }

  void update_request(const OutboxEntry& entry) override {
    database_.run("UPDATE outbox SET state = ?, seq = ?, at = ?, error_code = ?, error_message = ? WHERE number = ?",
                  to_string(entry.state), entry.seq, entry.at, entry.error.code, entry.error.message, entry.order);
  }

  void rewrite_request(std::uint64_t order, std::string_view frame) override {
    database_.run("UPDATE outbox SET frame = ? WHERE number = ?", frame, order);
  }

  void erase_request(std::uint64_t order) override { database_.run("DELETE FROM outbox WHERE number = ?", order); }

  std::size_t erase_sent_requests(std::uint64_t through_order) override {
    database_.run("DELETE FROM outbox WHERE number <= ? AND state = 'sent'", through_order);
    return database_.changed_rows();
  }

  std::vector<OutboxEntry> pending_requests(std::uint64_t after_order, std::size_t limit,
                                            std::size_t limit_bytes) override {
    sqlite::Rows rows = database_.select(
        "SELECT * FROM outbox WHERE number > ? AND state = 'pending' ORDER BY number LIMIT ?", after_order, limit);
    std::vector<OutboxEntry> entries;
    for (std::size_t bytes = 0; bytes < limit_bytes && rows.next(); bytes += entries.back().frame.size()) {
      entries.push_back(read_request(rows));
    }
    return entries;
  }

  std::vector<OutboxEntry> failed_requests(std::size_t limit) override {
    return all_rows(read_request, "SELECT * FROM outbox WHERE state = 'failed' ORDER BY number LIMIT ?", limit);
  }

  std::vector<OutboxEntry> sends(std::string_view chat, std::size_t limit) override {
    return reversed(all_rows(read_request,
                             "SELECT * FROM outbox WHERE chat = ? AND type = 'send' ORDER BY number DESC LIMIT ?", chat,
                             limit));
  }

  std::optional<OutboxEntry> first_edit(std::string_view chat, std::uint64_t seq) override {
    return first_row(read_request,
                     "SELECT * FROM outbox WHERE chat = ? AND seq = ? AND type = 'edit' AND state = 'pending' "
                     "ORDER BY number LIMIT 1",
                     chat, seq);
  }

  std::map<std::string, std::uint64_t> pending_clears() override {
    std::map<std::string, std::uint64_t> clears;
    sqlite::Rows rows =
        database_.select("SELECT chat, max(seq) FROM outbox WHERE type = 'clear' AND state = 'pending' GROUP BY chat");
    while (rows.next()) clears.emplace(rows.text(0), rows.count(1));
    return clears;
  }

  std::optional<OutboxEntry> pending_profile() override {
    return first_row(read_request,
                     "SELECT * FROM outbox WHERE type = 'profile.set' AND state = 'pending' AND frame ->> 'as' IS NULL "
                     "ORDER BY number DESC LIMIT 1");
  }

  std::vector<OutboxEntry> requests_with_files() override {
    return all_rows(read_request, "SELECT * FROM outbox WHERE files != '' AND state != 'sent' ORDER BY number");
  }

  void put_request_files(std::uint64_t order, const std::vector<OutboxFile>& files) override {
    database_.run("UPDATE outbox SET files = ? WHERE number = ?", encode_outbox_files(files), order);
  }

  std::vector<std::string> past_uploads(std::string_view key) override {
    return all_rows(read_text, "SELECT value FROM past_uploads, json_each(uploads) WHERE past_uploads.key = ?", key);
  }

  void put_past_uploads(std::string_view key, const std::vector<std::string>& uploads) override {
    protocol::ArrayWriter array;
    for (const std::string& upload : uploads) array.add(json_string(upload));
    database_.run("REPLACE INTO past_uploads VALUES (?, ?)", key, array.take());
    database_.run("DELETE FROM past_uploads WHERE rowid <= last_insert_rowid() - ?", remembered_uploads);
  }

  std::optional<Error> refusal(std::string_view id) override {
    return first_row(read_error, "SELECT code, message FROM refusals WHERE id = ?", id);
  }

  void put_refusal(std::string_view id, const Error& error) override {
    database_.run("REPLACE INTO refusals VALUES (?, ?, ?)", id, error.code, error.message);
    database_.run("DELETE FROM refusals WHERE rowid <= last_insert_rowid() - ?", remembered_rows);
  }

  void erase_refusal(std::string_view id) override { database_.run("DELETE FROM refusals WHERE id = ?", id); }

  std::optional<ChatRecord> chat(std::string_view chat) override {
    if (unsaved_chat_ && unsaved_chat_->chat == chat) return unsaved_chat_;
    return first_row(read_chat_record, "SELECT * FROM chats WHERE chat = ?", chat);
  }

  std::vector<ChatRecord> chats(std::size_t limit, std::size_t offset) override {
    save_chat();
    return all_rows(read_chat_record,
                    "SELECT * FROM chats WHERE last_pos OR NOT stale ORDER BY last_pos DESC LIMIT ? OFFSET ?", limit,
                    offset);
  }

  std::vector<std::string> stale_chats(std::size_t limit) override {
    save_chat();
    return all_rows(read_text, "SELECT chat FROM chats WHERE stale LIMIT ?", limit);
  }

  std::vector<ChatRecord> least_used_chats(std::size_t limit) override {
    save_chat();
    return all_rows(read_chat_record, "SELECT * FROM chats WHERE held_messages > 1 ORDER BY used_pos LIMIT ?", limit);
  }

  std::uint64_t unread_total() override {
    save_chat();
    return first_row(read_count, "SELECT unread FROM meta").value_or(0);
  }

  void put_chat(const ChatRecord& record) override {
    if (unsaved_chat_ && unsaved_chat_->chat != record.chat) save_chat();
    unsaved_chat_ = record;
  }

  void erase_chat(std::string_view chat) override {
    save_chat();
    database_.run("DELETE FROM chats WHERE chat = ?", chat);
    database_.run("DELETE FROM messages WHERE chat = ?", chat);
    database_.run("DELETE FROM answered_revs WHERE chat = ?", chat);
    database_.run("DELETE FROM early_recalls WHERE chat = ?", chat);
    erase_members(chat);
  }

  void erase_all_chats() override {
    unsaved_chat_.reset();
    database_.script(
        "DELETE FROM chats; DELETE FROM messages; DELETE FROM members; DELETE FROM answered_revs; "
        "DELETE FROM early_recalls;");
  }

  std::optional<std::string> message(std::string_view chat, std::uint64_t seq) override {
    return first_row(read_text, "SELECT json FROM messages WHERE chat = ? AND seq = ?", chat, seq);
  }

  std::vector<std::string> messages(std::string_view chat, const Range& range) override {
    if (range.after && range.before == 0) {
      return all_rows(read_text, "SELECT json FROM messages WHERE chat = ? AND seq > ? ORDER BY seq LIMIT ?", chat,
                      *range.after, range.limit);
    }
    return reversed(all_rows(
        read_text, "SELECT json FROM messages WHERE chat = ? AND seq > ? AND seq < ? ORDER BY seq DESC LIMIT ?", chat,
        range.after.value_or(0), range.before == 0 ? no_bound : range.before, range.limit));
  }

  std::uint64_t oldest_seq(std::string_view chat) override {
    return first_row(read_count, "SELECT min(seq) FROM messages WHERE chat = ?", chat).value_or(0);
  }

  bool put_message(std::string_view chat, std::uint64_t seq, std::string_view json) override {
    database_.run("INSERT OR IGNORE INTO messages VALUES (?, ?, ?)", chat, seq, json);
    if (database_.changed_rows() > 0) return true;
    database_.run("UPDATE messages SET json = ? WHERE chat = ? AND seq = ?", json, chat, seq);
    return false;
  }

  void erase_oldest_messages(std::string_view chat, std::uint64_t count) override {
    database_.run(
        "DELETE FROM messages WHERE rowid IN (SELECT rowid FROM messages WHERE chat = ? ORDER BY seq LIMIT ?)", chat,
        count);
  }

  std::uint64_t answered_rev(std::string_view chat, std::uint64_t seq) override {
    return first_row(read_count, "SELECT rev FROM answered_revs WHERE chat = ? AND seq = ?", chat, seq).value_or(0);
  }

  void put_answered_rev(std::string_view chat, std::uint64_t seq, std::uint64_t rev) override {
    database_.run("REPLACE INTO answered_revs VALUES (?, ?, ?)", chat, seq, rev);
    database_.run("DELETE FROM answered_revs WHERE rowid <= last_insert_rowid() - ?", remembered_rows);
  }

  void put_early_recall(std::string_view chat, std::uint64_t seq, std::uint64_t pos) override {
    database_.run("REPLACE INTO early_recalls VALUES (?, ?, ?)", chat, seq, pos);
  }

  void erase_early_recall(std::string_view chat, std::uint64_t seq) override {
    database_.run("DELETE FROM early_recalls WHERE chat = ? AND seq = ?", chat, seq);
  }

  std::vector<std::string> chats_with_early_recalls(std::uint64_t through_pos) override {
    return all_rows(read_text, "SELECT DISTINCT chat FROM early_recalls WHERE pos <= ?", through_pos);
  }

  std::vector<Member> members(std::string_view chat) override {
    return all_rows(read_member, "SELECT * FROM members WHERE chat = ? ORDER BY user", chat);
  }

  std::optional<Member> member(std::string_view chat, std::string_view user) override {
    return first_row(read_member, "SELECT * FROM members WHERE chat = ? AND user = ?", chat, user);
  }

  void put_member(std::string_view chat, const Member& member) override {
    database_.run("REPLACE INTO members VALUES (?, ?, ?, ?, ?)", chat, member.user, member.read_seq,
                  member.delivered_seq, member.role == Role::moderator);
  }

  void erase_members(std::string_view chat) override { database_.run("DELETE FROM members WHERE chat = ?", chat); }

  std::optional<Profile> profile(std::string_view user) override {
    return first_row(read_profile_row, "SELECT * FROM profiles WHERE user = ?", user);
  }

  std::vector<std::string> users_with_profiles() override { return all_rows(read_text, "SELECT user FROM profiles"); }

  void put_profile(const Profile& profile) override {
    database_.run(
        "INSERT INTO profiles VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET name = ?2, avatar = ?3, data = ?4",
        profile.user, profile.name, profile.avatar, profile.data);
    database_.run("DELETE FROM profiles WHERE rowid <= (SELECT max(rowid) FROM profiles) - ?", remembered_profiles);
  }

  void erase_profile(std::string_view user) override { database_.run("DELETE FROM profiles WHERE user = ?", user); }

  std::vector<std::string> blocks() override { return all_rows(read_text, "SELECT user FROM blocks ORDER BY user"); }

  void set_block(std::string_view user, bool on) override {
    database_.run(on ? "INSERT OR IGNORE INTO blocks VALUES (?)" : "DELETE FROM blocks WHERE user = ?", user);
  }

  void enqueue(std::string_view chat, std::uint64_t seq, std::string_view json) override {
    database_.run("INSERT INTO handler_queue (chat, seq, json) VALUES (?, ?, ?)", chat, seq, json);
  }

  std::vector<QueuedEvent> queued(std::size_t limit, std::size_t limit_bytes) override {
    sqlite::Rows rows = database_.select("SELECT * FROM handler_queue ORDER BY number LIMIT ?", limit);
    std::vector<QueuedEvent> events;
    for (std::size_t bytes = 0; bytes < limit_bytes && rows.next(); bytes += events.back().json.size()) {
      QueuedEvent event = read_queued_event(rows);
      if (event.doubt != Doubt::none) break;
      events.push_back(std::move(event));
    }
    return events;
  }

  void dequeue(std::uint64_t through_number) override {
    database_.run("DELETE FROM handler_queue WHERE number <= ?", through_number);
  }

  void blank_queued(std::string_view chat, std::uint64_t first_seq, std::uint64_t last_seq) override {
    static const std::string sql = blanking_where("chat = ? AND seq BETWEEN ? AND ?");
    database_.run(sql.c_str(), chat, first_seq, last_seq);
  }

  void doubt_queued(std::string_view chat, Doubt doubt) override {
    const auto level = static_cast<std::int64_t>(doubt);
    if (chat.empty()) {
      database_.run("UPDATE handler_queue SET doubt = ?1 WHERE seq > 0 AND doubt < ?1", level);
    } else {
      database_.run("UPDATE handler_queue SET doubt = ?1 WHERE chat = ?2 AND seq > 0 AND doubt < ?1", level, chat);
    }
  }

  std::optional<QueuedEvent> first_doubted() override {
    return first_row(read_queued_event, "SELECT * FROM handler_queue WHERE doubt ORDER BY number LIMIT 1");
  }

  std::vector<QueuedEvent> doubted(std::string_view chat, std::uint64_t first_seq, std::uint64_t last_seq,
                                   std::size_t limit) override {
    return all_rows(read_queued_event,
                    "SELECT * FROM handler_queue WHERE chat = ? AND seq BETWEEN ? AND ? AND doubt ORDER BY seq LIMIT ?",
                    chat, first_seq, last_seq, limit);
  }

  void end_doubt(std::uint64_t number, bool blank) override {
    static const std::string blanking = blanking_where("number = ?");
    database_.run("UPDATE handler_queue SET doubt = 0 WHERE number = ?", number);
    if (blank) database_.run(blanking.c_str(), number);
  }

 private:
  template <typename T, typename... Values>
  std::optional<T> first_row(T (*read)(const sqlite::Rows&), const char* sql, const Values&... values) {
    sqlite::Rows rows = database_.select(sql, values...);
    return rows.next() ? std::optional(read(rows)) : std::nullopt;
  }

  template <typename T, typename... Values>
  std::vector<T> all_rows(T (*read)(const sqlite::Rows&), const char* sql, const Values&... values) {
    std::vector<T> found;
    for (sqlite::Rows rows = database_.select(sql, values...); rows.next();) found.push_back(read(rows));
    return found;
  }

  std::uint64_t copied_bytes() {
    const char* sql =
        "SELECT sum(value ->> 'size') FROM outbox, json_each(nullif(files, '')) "
        "WHERE files != '' AND state != 'sent' AND value ->> 'copy' != ''";
    return first_row(read_count, sql).value_or(0);
  }

  void save_chat() {
    if (!unsaved_chat_) return;
    const ChatRecord& record = *unsaved_chat_;
    database_.run(
        "INSERT INTO chats VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14) "
        "ON CONFLICT DO UPDATE SET "
        "last_pos = ?2, last_seq = ?3, read_seq = ?4, unread = ?5, muted = ?6, stale = ?7, name = ?8, data = ?9, "
        "owner = ?10, held_messages = ?11, used_pos = ?12, extra = ?13, lacks_fields = ?14",
        record.chat, record.last_pos, record.last_seq, record.read_seq, record.unread, record.muted, record.stale,
        record.name, record.data, record.owner, record.held_messages, record.used_pos, record.extra,
        record.lacks_fields);
    unsaved_chat_.reset();
  }

  sqlite::Database database_;
  /// The last put_chat() of this transaction: a run of events in one chat writes its row once.
  std::optional<ChatRecord> unsaved_chat_;
};

}  // namespace

std::unique_ptr<Store> make_sqlite_store(sqlite::Database database) {
  return std::make_unique<SqliteStore>(std::move(database));
}

}  // namespace bida::client
