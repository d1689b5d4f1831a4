#pragma once

// Which column holds which field of a record. schema.cpp makes the tables.

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "model/hook.hpp"
#include "model/records.hpp"

namespace bida::store::postgres {

struct Table {
  struct Column {
    std::string_view name;
    std::string_view type;
  };

  std::string_view name;
  std::vector<Column> key;
  std::vector<Column> rest;

  /// `SELECT` every column, the key's first, `FROM` this table; then `clauses`.
  [[nodiscard]] std::string select(std::string_view clauses) const;
  /// One such select for each row of the arrays in `wanted`, an `unnest(...) w (...)`. The clauses may use `w`.
  [[nodiscard]] std::string select_each(std::string_view wanted, std::string_view clauses) const;
  /// These two take an array for each column.
  [[nodiscard]] std::string insert() const;
  [[nodiscard]] std::string upsert() const;
  /// Takes one value for each column of the key.
  [[nodiscard]] std::string erase() const;
};

/// A record, const when it is being written.
template <class T, class Record>
concept RecordOf = std::is_same_v<std::remove_const_t<T>, Record>;

// Each fields() gives `io` a record's fields in the order of its table's columns, after the key's first.

inline const Table users_table{"users",
                               {{"id", "text"}},
                               {{"head_pos", "int8"},
                                {"head_at", "int8"},
                                {"floor_pos", "int8"},
                                {"floor_at", "int8"},
                                {"oldest_at", "int8"},
                                {"acked_pos", "int8"},
                                {"unread", "int8"},
                                {"blocks", "int8"},
                                {"highest_id", "text"},
                                {"banned", "bool"},
                                {"deleting", "bool"},
                                {"revoked_at", "int8"}}};
void fields(auto&& io, RecordOf<model::User> auto& r) {
  io(r.head.pos, r.head.at, r.floor.pos, r.floor.at, r.oldest_at, r.acked_pos, r.unread, r.blocks, r.highest_id,
     r.banned, r.deleting, r.revoked_at);
}

inline const Table events_table{"events",
                                {{"user_id", "text"}, {"pos", "int8"}},
                                {{"at", "int8"},
                                 {"type", "text"},
                                 {"chat", "text"},
                                 {"seq", "int8"},
                                 {"sender", "text"},
                                 {"body", "int8"},
                                 {"fields", "text"}}};
void fields(auto&& io, RecordOf<model::Event> auto& r) {
  io(r.pos, r.at, r.type, r.chat, r.seq, r.from, r.body, r.fields);
}

inline const Table chats_table{"chats",
                               {{"key", "text"}},
                               {{"number", "int8"},
                                {"last_seq", "int8"},
                                {"member_count", "int8"},
                                {"joinings", "int8"},
                                {"owner", "text"},
                                {"all_history", "bool"}}};
void fields(auto&& io, RecordOf<model::Chat> auto& r) {
  io(r.number, r.last_seq, r.member_count, r.joinings, r.owner, r.all_history);
}

inline const Table members_table{"members",
                                 {{"chat", "text"}, {"user_id", "text"}},
                                 {{"joining", "int8"},
                                  {"joined_pos", "int8"},
                                  {"first_seq", "int8"},
                                  {"read_seq", "int8"},
                                  {"delivered_seq", "int8"},
                                  {"unread", "int8"},
                                  {"last_pos", "int8"},
                                  {"muted", "bool"},
                                  {"has_written", "bool"}}};
/// After the whole key.
void fields(auto&& io, RecordOf<model::Member> auto& r) {
  io(r.joining, r.joined_pos, r.first_seq, r.read_seq, r.delivered_seq, r.unread, r.last_pos, r.muted, r.has_written);
}

inline const Table messages_table{"messages",
                                  {{"chat_number", "int8"}, {"seq", "int8"}},
                                  {{"at", "int8"},
                                   {"sender", "text"},
                                   {"request_id", "text"},
                                   {"reply_to", "int8"},
                                   {"system", "bool"},
                                   {"recalled", "bool"},
                                   {"bodies", "int8[]"},
                                   {"reactions", "text"}}};
void fields(auto&& io, RecordOf<model::Message> auto& r) {
  io(r.seq, r.at, r.from, r.id, r.reply_to, r.system, r.recalled, r.bodies, r.reactions);
}

inline const Table requests_table{
    "requests", {{"user_id", "text"}, {"id", "text"}}, {{"hash", "bytea"}, {"error", "text"}, {"detail", "text"}}};
/// After the whole key.
void fields(auto&& io, RecordOf<model::Verdict> auto& r) {
  io(r.hash, r.error, r.detail);
}

inline const Table deletions_table{"deletions", {{"user_id", "text"}}, {{"chat", "text"}, {"erased_seq", "int8"}}};
void fields(auto&& io, RecordOf<model::Deletion> auto& r) {
  io(r.chat, r.erased_seq);
}

/// Without `number`, which the database gives.
inline const Table webhooks_table{"webhooks",
                                  {{"queue", "int8"}, {"time", "int8"}},
                                  {{"type", "int8"},
                                   {"at", "int8"},
                                   {"chat", "text"},
                                   {"chat_number", "int8"},
                                   {"seq", "int8"},
                                   {"user_id", "text"},
                                   {"fields", "text"},
                                   {"body", "int8"},
                                   {"refusals", "int8"}}};
void fields(auto&& io, RecordOf<model::Hook> auto& r) {
  io(r.key.queue, r.key.time_ms, r.type, r.at, r.chat, r.chat_number, r.seq, r.user, r.fields, r.body, r.refusals);
}

/// `name` is a JSON string, since it may hold a NUL and `text` may not.
inline const Table profiles_table{"profiles", {{"chat", "text"}}, {{"name", "text"}, {"data", "text"}}};
inline const Table bodies_table{"bodies", {{"id", "int8"}}, {{"fields", "text"}}};
inline const Table links_table{"links", {{"user_id", "text"}, {"chat", "text"}}, {}};
inline const Table blocks_table{"blocks", {{"blocker", "text"}, {"user_id", "text"}}, {}};

}  // namespace bida::store::postgres
