#include "store/postgres/transaction.hpp"

#include <algorithm>
#include <utility>

#include "store/postgres/schema.hpp"
#include "store/postgres/tables.hpp"
#include "store/postgres/writes.hpp"

namespace bida::store::postgres {

using namespace model;

namespace {

constexpr std::uint64_t all_members = UINT64_MAX;

/// Goes through the keys in the order given. A row that is there is locked, though the update leaves it alone.
std::string lock_rows(const std::string& table, const std::string& key) {
  return "INSERT INTO " + table + " (" + key + ") SELECT unnest($1::text[]) ON CONFLICT (" + key + ") DO UPDATE SET " +
         key + " = excluded." + key + " WHERE false RETURNING " + key;
}

}  // namespace

Connection& Transaction::database() {
  if (!std::exchange(begun_, true)) connection_.send("BEGIN");
  return connection_;
}

void Transaction::load(const Touches& touches) {
  if (found_.empty()) {
    prefetch(touches);
  } else {
    Touches all = touches;
    all.chats.insert(all.chats.end(), found_.chats.begin(), found_.chats.end());
    all.users.insert(all.users.end(), found_.users.begin(), found_.users.end());
    prefetch(all);
  }
  loaded_ = true;
}

void Transaction::fetch_chats(const std::vector<Touches::OfChat>& chats) {
  static const std::string sql = lock_rows("chats", "key");
  Names keys;
  for (const Touches::OfChat& chat : chats) {
    keys.insert(chat.key);
    if (loaded_) found_.chats.push_back({chat.key, all_members});
  }
  if (!users_.empty()) wait_only_briefly();
  lock(sql, keys, chat_locks_);
  View::fetch_chats(chats);
}

void Transaction::fetch_users(const Names& ids) {
  static const std::string sql = lock_rows("users", "id");
  if (loaded_) found_.users.insert(found_.users.end(), ids.begin(), ids.end());
  lock(sql, ids, user_locks_);
  View::fetch_users(ids);
}

// The rows are read by a later statement, which sees all that the locks' last holders committed.
void Transaction::lock(const std::string& sql, const Names& keys, Locks& locks) {
  if (keys.empty()) return;
  if (*keys.begin() < locks.highest) wait_only_briefly();
  locks.highest = std::max(locks.highest, *keys.rbegin());
  Arguments rows;
  for (const std::string& key : keys) rows.add_row(key);
  database().send(sql, std::move(rows), [&locks](Row& row) { locks.inserted.insert(row.next<std::string>()); });
}

void Transaction::wait_only_briefly() {
  database().send("SET LOCAL lock_timeout = '20ms'");
}

std::vector<ChatKey> Transaction::linked_chats(std::string_view user, std::string_view prefix, std::size_t limit) {
  std::vector<ChatKey> keys = View::linked_chats(user, prefix, limit);
  for (const ChatKey& key : keys) found_.chats.push_back({key, all_members});
  return keys;
}

std::optional<Deletion> Transaction::deletion() {
  const bool mine = database().ask<bool>("SELECT pg_try_advisory_xact_lock(" + deletion_lock +
                                         ") FROM (SELECT FROM deletions LIMIT 1) under_way");
  return mine ? View::deletion() : std::nullopt;
}

void Transaction::commit(const Changes& changes) {
  for (const Changes::OfUser& user : changes.users) user_locks_.inserted.erase(user.id);
  for (const Changes::OfChat& chat : changes.chats) chat_locks_.inserted.erase(chat.key);
  for (const std::string& id : user_locks_.inserted) database().send(users_table.erase(), Arguments::of(id));
  for (const ChatKey& key : chat_locks_.inserted) database().send(chats_table.erase(), Arguments::of(key));
  send_changes(database(), changes);
  database().send("COMMIT");
  database().wait();
}

Horizon Transaction::roll_back() {
  Horizon horizon;
  if (!begun_) return horizon;
  connection_.send("ROLLBACK");
  horizon.fetch(connection_);
  connection_.wait();
  return horizon;
}

}  // namespace bida::store::postgres
