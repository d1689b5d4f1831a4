#include "store/postgres/writes.hpp"

#include "protocol/json.hpp"
#include "store/postgres/tables.hpp"

namespace bida::store::postgres {

using namespace model;

namespace {

void add_record(Arguments& rows, const auto& record, const auto&... key) {
  fields([&](const auto&... rest) { rows.add_row(key..., rest...); }, record);
}

/// Writes a record, or removes its row if there is none.
void add_or_erase(Connection& database, const Table& table, Arguments& rows, const auto& record, const auto&... key) {
  if (record) return add_record(rows, *record, key...);
  database.send(table.erase(), Arguments::of(key...));
}

void send_users(Connection& database, const Changes& changes) {
  static const std::string write_users = users_table.upsert();
  static const std::string write_events = events_table.insert();
  Arguments users;
  Arguments events;
  for (const Changes::OfUser& user : changes.users) {
    add_record(users, user.record, user.id);
    for (const Event& event : user.events) {
      if (event.pos > user.record.floor.pos) add_record(events, event, user.id);
    }
    if (user.record.floor.pos <= user.old_floor_pos) continue;
    database.send("DELETE FROM events WHERE user_id = $1 AND pos > $2 AND pos <= $3",
                  Arguments::of(user.id, user.old_floor_pos, user.record.floor.pos));
  }
  database.send_rows(write_users, std::move(users));
  database.send_rows(write_events, std::move(events));
}

void send_chats(Connection& database, const Changes& changes) {
  static const std::string write_chats = chats_table.upsert();
  static const std::string write_members = members_table.upsert();
  static const std::string write_profiles = profiles_table.upsert();
  Arguments chats;
  for (const auto& [key, record] : changes.chats) add_or_erase(database, chats_table, chats, record, key);
  database.send_rows(write_chats, std::move(chats));

  Arguments members;
  for (const Changes::OfMember& member : changes.members) {
    add_or_erase(database, members_table, members, member.record, member.chat, member.user);
  }
  database.send_rows(write_members, std::move(members));

  Arguments profiles;
  for (const auto& [key, profile] : changes.profiles) {
    std::optional<std::string> name;
    if (profile.name) protocol::append_quoted(name.emplace(), *profile.name);
    profiles.add_row(key, name, profile.data);
  }
  database.send_rows(write_profiles, std::move(profiles));
}

void send_messages(Connection& database, const Changes& changes) {
  static const std::string add_messages = messages_table.insert();
  static const std::string change_messages = messages_table.upsert();
  Arguments added;
  Arguments changed;
  for (const Changes::OfMessages& chat : changes.messages) {
    for (const Message& message : chat.added) add_record(added, message, chat.chat_number);
    for (const Message& message : chat.changed) add_record(changed, message, chat.chat_number);
  }
  database.send_rows(add_messages, std::move(added));
  database.send_rows(change_messages, std::move(changed));
  for (const auto& [chat_number, after_seq, last_seq] : changes.dropped_messages) {
    database.send("DELETE FROM messages WHERE chat_number = $1 AND seq > $2 AND seq <= $3",
                  Arguments::of(chat_number, after_seq, last_seq));
  }
}

void send_bodies(Connection& database, const Changes& changes) {
  static const std::string add_bodies = bodies_table.insert();
  static const std::string overwrite_bodies = bodies_table.upsert();
  Arguments added;
  for (const auto& [id, body] : changes.bodies) {
    if (!changes.erased_bodies.contains(id)) added.add_row(id, body);
  }
  database.send_rows(add_bodies, std::move(added));
  Arguments erased;
  for (const auto& [id, remains] : changes.erased_bodies) erased.add_row(id, remains);
  database.send_rows(overwrite_bodies, std::move(erased));
}

void send_pairs(Connection& database, const Table& table, const std::map<Changes::Pair, bool>& pairs) {
  Arguments rows;
  for (const auto& [pair, present] : pairs) {
    if (present) {
      rows.add_row(pair.first, pair.second);
    } else {
      database.send(table.erase(), Arguments::of(pair.first, pair.second));
    }
  }
  if (rows.has_rows()) database.send(table.upsert(), std::move(rows));
}

// A chat's hooks take their numbers while the chat is locked, so those numbers are in the order of its commits.
void send_hooks(Connection& database, const Changes& changes) {
  static const std::string add_hooks = webhooks_table.insert();
  static const std::string remove_hooks = R"(
      DELETE FROM webhooks WHERE ctid = ANY (ARRAY(
        SELECT found.ctid FROM unnest($1::int8[], $2::int8[], $3::int8[]) w (queue, time, number), LATERAL (
          SELECT ctid FROM webhooks WHERE queue = w.queue AND time = w.time AND number = w.number OFFSET 0) found)))";
  Arguments finished;
  for (const HookKey& key : changes.finished_hooks) finished.add_row(key.queue, key.time_ms, key.number);
  database.send_rows(remove_hooks, std::move(finished));
  Arguments added;
  for (const Hook& hook : changes.hooks) add_record(added, hook);
  database.send_rows(add_hooks, std::move(added));
}

}  // namespace

void send_changes(Connection& database, const Changes& changes) {
  static const std::string add_requests = requests_table.insert();
  static const std::string write_deletions = deletions_table.upsert();
  send_users(database, changes);
  send_chats(database, changes);
  send_messages(database, changes);
  send_bodies(database, changes);
  send_hooks(database, changes);
  send_pairs(database, links_table, changes.links);
  send_pairs(database, blocks_table, changes.blocks);

  Arguments requests;
  for (const Changes::OfVerdict& verdict : changes.verdicts)
    add_record(requests, verdict.record, verdict.user, verdict.id);
  database.send_rows(add_requests, std::move(requests));
  Arguments deletions;
  for (const auto& [user, job] : changes.deletions) add_or_erase(database, deletions_table, deletions, job, user);
  database.send_rows(write_deletions, std::move(deletions));
}

}  // namespace bida::store::postgres
