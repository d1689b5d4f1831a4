#include "cli/archive/spool.hpp"

#include <xxhash.h>

#include <cstring>
#include <stdexcept>

#include "cli/text.hpp"
#include "protocol/limits.hpp"

namespace bida::cli::archive {
namespace {

/// A row for each message would make the spool slower than the server. So messages are gathered by chat within this
/// budget, and each chat's are written as one row.
constexpr std::size_t gathering_budget_bytes = 12 * protocol::mib;
constexpr std::size_t bytes_per_gathered_chat = 200;
constexpr std::size_t longest_run_bytes = 64 * protocol::kib;

// It is one transaction that never ends: there is nothing to roll back to.
constexpr const char* spool_schema = R"(
  PRAGMA page_size = 16384;
  PRAGMA cache_size = -8192;
  PRAGMA journal_mode = OFF;
  PRAGMA temp_store = FILE;
  PRAGMA secure_delete = OFF;
  BEGIN;
  CREATE TABLE chats(chat TEXT UNIQUE, place INT, described INT DEFAULT 0, left_out INT DEFAULT 0,
                     lists_members INT DEFAULT 0, all_history INT DEFAULT 0, details TEXT, owner TEXT, pins TEXT,
                     keep_ms INT DEFAULT 0, last_at INT DEFAULT 0);
  CREATE TABLE runs(chat TEXT, bytes BLOB);
  CREATE INDEX runs_by_chat ON runs(chat);
  CREATE TABLE message_ids(hash_high INT, hash_low INT, content_hash INT, seq INT, place INT);
  CREATE TABLE amendments(place INTEGER PRIMARY KEY, left_out INT);
  CREATE TABLE members(chat TEXT, user TEXT, place INT, first_seq INT, muted INT, moderator INT,
                       PRIMARY KEY(chat, user)) WITHOUT ROWID;
  CREATE TABLE users(user TEXT UNIQUE, place INT, profile TEXT, avatar_file TEXT, blocks TEXT, banned INT);
  CREATE TABLE uploads(file TEXT PRIMARY KEY, id TEXT, uses INT);
)";

[[noreturn]] void fail_spool(int /*status*/, const char* message) {
  throw std::runtime_error(std::string("cannot keep a sorted copy of the input in the temporary folder: ") + message +
                           "; TMPDIR can name another");
}

// No id holds a control character, so a tab can part them.
std::string spool_key(const ChatAddress& chat) {
  return chat.as + '\t' + chat.chat;
}

ChatAddress address_in(const std::string& key) {
  const std::size_t tab = key.find('\t');
  return {key.substr(0, tab), key.substr(tab + 1)};
}

/// Calls `visit` with each field, in the order in which a run holds them.
void visit_fields(auto& message, const auto& visit) {
  visit(message.place);
  visit(message.at);
  visit(message.seq);
  visit(message.pinned);
  visit(message.system);
  visit(message.recalled);
  visit(message.id);
  visit(message.from);
  visit(message.fields);
  visit(message.files);
}

struct RunWriter {
  std::string& run;

  void operator()(std::integral auto number) const {
    run.append(reinterpret_cast<const char*>(&number), sizeof number);
  }
  void operator()(const std::string& text) const {
    (*this)(static_cast<std::uint32_t>(text.size()));
    run += text;
  }
};

struct RunReader {
  const std::string& run;
  std::size_t& offset;

  void operator()(std::integral auto& number) const {
    std::memcpy(&number, &run[offset], sizeof number);
    offset += sizeof number;
  }
  void operator()(std::string& text) const {
    std::uint32_t bytes = 0;
    (*this)(bytes);
    text.assign(run, offset, bytes);
    offset += bytes;
  }
};

}  // namespace

Spool::Spool() : database_("", fail_spool) {
  database_.script(spool_schema);
}

void Spool::add_message(const ChatAddress& chat, const SpooledMessage& message) {
  const std::string key = spool_key(chat);
  const std::string identity = key + '\t' + message.from + '\t' + message.id;
  const XXH128_hash_t hash = XXH3_128bits(identity.data(), identity.size());
  const std::uint64_t content_hash = XXH3_64bits_withSeed(message.fields.data(), message.fields.size(), message.at) ^
                                     XXH3_64bits(message.files.data(), message.files.size());
  database_.run("INSERT INTO message_ids VALUES(?, ?, ?, ?, ?)", static_cast<std::int64_t>(hash.high64),
                static_cast<std::int64_t>(hash.low64), static_cast<std::int64_t>(content_hash), message.seq,
                message.place);

  const auto [entry, is_new] = runs_.try_emplace(key, Run{.first_place = message.place});
  Run& run = entry->second;
  if (!is_new) gathered_bytes_ -= run.bytes.capacity() + bytes_per_gathered_chat;
  visit_fields(message, RunWriter{run.bytes});
  run.last_at = message.at;
  if (run.bytes.size() >= longest_run_bytes) {
    write_run(key, run);
    runs_.erase(entry);
    return;
  }
  gathered_bytes_ += run.bytes.capacity() + bytes_per_gathered_chat;
  if (gathered_bytes_ >= gathering_budget_bytes) write_runs();
}

void Spool::write_run(const std::string& key, const Run& run) {
  database_.run("INSERT INTO runs VALUES(?, ?)", key, std::as_bytes(std::span(run.bytes)));
  database_.run(
      "INSERT INTO chats(chat, place, last_at) VALUES(?, ?, ?) ON CONFLICT DO UPDATE SET last_at = excluded.last_at",
      key, run.first_place, run.last_at);
}

void Spool::write_runs() {
  for (const auto& [key, run] : runs_) write_run(key, run);
  runs_.clear();
  gathered_bytes_ = 0;
}

void Spool::touch_chat(const std::string& key, Place place) {
  database_.run("INSERT OR IGNORE INTO chats(chat, place) VALUES(?, ?)", key, place);
}

std::optional<Place> Spool::describe_chat(const SpooledChat& chat) {
  const std::string key = spool_key(chat.address);
  if (auto earlier = database_.select("SELECT place FROM chats WHERE chat = ? AND described", key); earlier.next()) {
    return earlier.count(0);
  }
  touch_chat(key, chat.place);
  database_.run(
      "UPDATE chats SET described = 1, place = ?, lists_members = lists_members OR ?, all_history = ?, details = ?, "
      "owner = ?, pins = ?, keep_ms = ? WHERE chat = ?",
      chat.place, chat.lists_members, chat.all_history, chat.details, chat.owner, chat.pins, chat.keep_ms, key);
  return std::nullopt;
}

std::optional<Place> Spool::add_user(const SpooledUser& user) {
  if (auto earlier = database_.select("SELECT place FROM users WHERE user = ?", user.user); earlier.next()) {
    return earlier.count(0);
  }
  database_.run("INSERT INTO users VALUES(?, ?, ?, ?, ?, ?)", user.user, user.place, user.profile, user.avatar_file,
                user.blocks, user.banned);
  return std::nullopt;
}

void Spool::note_member_list(const ChatAddress& chat, Place place) {
  database_.run(
      "INSERT INTO chats(chat, place, lists_members) VALUES(?, ?, 1) ON CONFLICT DO UPDATE SET lists_members = 1",
      spool_key(chat), place);
}

void Spool::add_member(const ChatAddress& chat, const SpooledMember& member) {
  const std::lock_guard lock(mutex_);
  database_.run(
      "INSERT INTO members VALUES(?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
      "first_seq = max(first_seq, excluded.first_seq), muted = muted OR excluded.muted, "
      "moderator = moderator OR excluded.moderator",
      spool_key(chat), member.user, member.place, member.first_seq, member.muted, member.moderator);
}

void Spool::leave_out_chat(const ChatAddress& chat, Place place) {
  database_.run("INSERT INTO chats(chat, place, left_out) VALUES(?, ?, 1) ON CONFLICT DO UPDATE SET left_out = 1",
                spool_key(chat), place);
}

void Spool::seal() {
  write_runs();
  database_.script("CREATE INDEX chats_by_time ON chats(last_at)");
}

void Spool::find_repeats(const std::function<void(const Repeat&)>& take) {
  // Counting by one column is much cheaper than sorting whole rows, and most inputs have no repeat.
  sqlite::Rows rows = database_.select(
      "SELECT hash_high, hash_low, content_hash, seq, place FROM message_ids WHERE hash_high IN "
      "(SELECT hash_high FROM message_ids GROUP BY hash_high HAVING count(*) > 1) ORDER BY hash_high, hash_low, rowid");
  std::optional<std::pair<std::int64_t, std::int64_t>> first_hash;
  std::int64_t first_content = 0;
  std::uint64_t first_seq = 0;
  Place first_place = 0;
  while (rows.next()) {
    const std::pair hash(rows.integer(0), rows.integer(1));
    if (hash != first_hash) {
      first_hash = hash;
      first_content = rows.integer(2);
      first_seq = rows.count(3);
      first_place = rows.count(4);
      continue;
    }
    const bool has_same_seq = rows.count(3) == first_seq;
    take({.place = rows.count(4),
          .first_place = first_place,
          .is_exact = has_same_seq && rows.integer(2) == first_content,
          .has_own_seq = !has_same_seq && rows.count(3) != 0});
  }
}

void Spool::leave_out(Place message) {
  has_amendments_ = true;
  database_.run("INSERT OR REPLACE INTO amendments VALUES(?, 1)", message);
}

void Spool::rename(Place message) {
  has_amendments_ = true;
  database_.run("INSERT INTO amendments VALUES(?, 0)", message);
}

bool Spool::amend(SpooledMessage& message) {
  if (!has_amendments_) return true;
  const std::lock_guard lock(mutex_);
  sqlite::Rows row = database_.select("SELECT left_out FROM amendments WHERE place = ?", message.place);
  if (!row.next()) return true;
  if (row.flag(0)) return false;
  const std::string ending = "~" + std::to_string(message.seq);
  message.id = std::string(first_bytes(message.id, protocol::Limits().id_bytes - ending.size())) + ending;
  return true;
}

std::optional<SpooledChat> Spool::next_chat(Cursor& cursor) {
  const std::lock_guard lock(mutex_);
  // A comparison of both columns at once would use only the first for its seek, and many chats can have one time.
  sqlite::Rows row = database_.select(
      "SELECT last_at, rowid, chat, place, lists_members, all_history, details, owner, pins, keep_ms FROM chats "
      "WHERE rowid = coalesce("
      "(SELECT rowid FROM chats WHERE last_at = ?1 AND rowid > ?2 AND NOT left_out ORDER BY rowid LIMIT 1), "
      "(SELECT rowid FROM chats WHERE last_at > ?1 AND NOT left_out ORDER BY last_at, rowid LIMIT 1))",
      cursor.last_at, cursor.row);
  if (!row.next()) return std::nullopt;
  cursor = {row.integer(0), row.integer(1)};
  return SpooledChat{address_in(row.text(2)),
                     row.count(3),
                     row.flag(4),
                     row.flag(5),
                     row.text(6),
                     row.text(7),
                     row.text(8),
                     row.count(9)};
}

std::vector<SpooledUser> Spool::next_users(Cursor& cursor, std::uint64_t count) {
  const std::lock_guard lock(mutex_);
  sqlite::Rows rows = database_.select(
      "SELECT rowid, user, place, profile, avatar_file, blocks, banned FROM users WHERE rowid > ? ORDER BY rowid LIMIT "
      "?",
      cursor.row, count);
  std::vector<SpooledUser> users;
  while (rows.next()) {
    cursor.row = rows.integer(0);
    users.push_back({rows.text(1), rows.count(2), rows.text(3), rows.text(4), rows.text(5), rows.flag(6)});
  }
  return users;
}

std::vector<SpooledMember> Spool::members_after(const ChatAddress& chat, const std::string& user, std::uint64_t count) {
  const std::lock_guard lock(mutex_);
  const std::string key = spool_key(chat);
  sqlite::Rows rows = database_.select(
      "SELECT user, place, first_seq, muted, moderator FROM members WHERE chat = ? AND user > ? ORDER BY user LIMIT ?",
      key, user, count);
  std::vector<SpooledMember> members;
  while (rows.next()) members.push_back({rows.text(0), rows.count(1), rows.count(2), rows.flag(3), rows.flag(4)});
  return members;
}

void Spool::note_upload(const std::string& file, const std::string& id) {
  const std::lock_guard lock(mutex_);
  database_.run("INSERT OR REPLACE INTO uploads VALUES(?, ?, 1)", file, id);
}

std::optional<std::string> Spool::use_upload(const std::string& file, std::uint64_t most_uses) {
  const std::lock_guard lock(mutex_);
  sqlite::Rows row =
      database_.select("UPDATE uploads SET uses = uses + 1 WHERE file = ? AND uses < ? RETURNING id", file, most_uses);
  return row.next() ? std::optional(row.text(0)) : std::nullopt;
}

Spool::Messages::Messages(Spool& spool, const ChatAddress& chat) : spool_(spool), key_(spool_key(chat)) {}

bool Spool::Messages::next(SpooledMessage& message) {
  while (offset_ < run_.size() || next_run()) {
    visit_fields(message, RunReader{run_, offset_});
    if (spool_.amend(message)) return true;
  }
  return false;
}

bool Spool::Messages::next_run() {
  const std::lock_guard lock(spool_.mutex_);
  sqlite::Rows row = spool_.database_.select(
      "SELECT rowid, bytes FROM runs WHERE chat = ? AND rowid > ? ORDER BY rowid LIMIT 1", key_, run_number_);
  if (!row.next()) return false;
  run_number_ = row.integer(0);
  run_ = row.text(1);
  offset_ = 0;
  return true;
}

}  // namespace bida::cli::archive
