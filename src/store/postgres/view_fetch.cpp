// Reading many rows with one statement. What is asked for and not found is remembered as absent.

#include "protocol/json.hpp"
#include "store/postgres/tables.hpp"
#include "store/postgres/view.hpp"

namespace bida::store::postgres {

using namespace model;

namespace {

// These bound what is read ahead. Whatever lies past them is read when it is asked for.
constexpr std::uint64_t members_per_fetch = 16384;
constexpr std::uint64_t events_per_fetch = 16384;
constexpr std::size_t long_chat_list = 128;
constexpr std::size_t bodies_per_fetch = 4096;
constexpr std::uint64_t small_bytes = 2048;
/// Past this a view forgets the bodies that it has read.
constexpr std::size_t bodies_remembered = 16384;

constexpr std::string_view each_pair = "unnest($1::text[], $2::text[]) w (one, other)";

}  // namespace

void View::fetch_users(const Names& ids) {
  static const std::string sql = users_table.select("WHERE id = ANY ($1::text[])");
  Arguments rows;
  for (const std::string& id : ids) {
    users_.try_emplace(id);
    rows.add_row(id);
  }
  database().send_rows(sql, std::move(rows), [this](Row& row) { fields(row, users_[row.next<std::string>()]); });
}

void View::fetch_chats(const std::vector<Touches::OfChat>& chats) {
  // A chat without a number is only there to be locked.
  static const std::string chats_sql = chats_table.select("WHERE key = ANY ($1::text[]) AND number <> 0");
  static const std::string members_sql =
      members_table.select_each("unnest($1::text[], $2::int8[]) w (key, count)", "WHERE chat = w.key LIMIT w.count") +
      " LIMIT " + std::to_string(members_per_fetch);
  Arguments keys;
  Arguments counts;
  for (const auto& [key, max_members] : chats) {
    chats_.try_emplace(key);
    keys.add_row(key);
    if (max_members > 0) counts.add_row(key, clamped(max_members));
  }
  database().send_rows(chats_sql, std::move(keys),
                       [this](Row& row) { fields(row, chats_[row.next<std::string>()].record.emplace()); });
  database().send_rows(members_sql, std::move(counts), [this](Row& row) { take_member(row); });
}

void View::take_member(Row& row) {
  KnownChat& chat = chats_[row.next<std::string>()];
  const auto user = row.next<std::string>();
  std::optional<Member>& member = chat.members[user];
  if (!member) ++chat.members_found;
  fields(row, member.emplace(Member{user}));
}

void View::fetch_members(const Pairs& chats_and_users) {
  static const std::string sql = members_table.select_each(each_pair, "WHERE chat = w.one AND user_id = w.other");
  Arguments rows;
  for (const auto& [key, user] : chats_and_users) {
    if (chats_.at(key).members.try_emplace(user).second) rows.add_row(key, user);
  }
  database().send_rows(sql, std::move(rows), [this](Row& row) { take_member(row); });
}

void View::fetch_all_members(const ChatKey& key) {
  static const std::string sql = members_table.select("WHERE chat = $1");
  database().send(sql, Arguments::of(key), [this](Row& row) { take_member(row); });
}

void View::fetch_chat_lists(const std::vector<std::string>& users) {
  static const std::string sql = R"(
      SELECT w.id, chat FROM unnest($1::text[]) w (id), LATERAL (
        SELECT chat FROM members WHERE user_id = w.id AND recency > 0 ORDER BY recency DESC, last_pos DESC LIMIT )" +
                                 std::to_string(long_chat_list) + ") list";
  Arguments rows;
  for (const std::string& user : users) {
    if (chat_lists_.try_emplace(user).second) rows.add_row(user);
  }
  database().send_rows(sql, std::move(rows), [this](Row& row) {
    const auto list = chat_lists_.find(row.next<std::string>());
    row(list->second.emplace_back());
    if (list->second.size() == long_chat_list) chat_lists_.erase(list);
  });
}

void View::take_profile(Row& row) {
  GroupProfile& profile = profiles_[row.next<std::string>()];
  row(profile.name, profile.data);
  if (profile.name) profile.name = protocol::Json::parse(*profile.name).value_or(protocol::Json()).string();
}

void View::fetch_small_profiles(const std::vector<ChatKey>& keys) {
  static const std::string sql = profiles_table.select(
      "WHERE chat = ANY ($1::text[]) AND coalesce(octet_length(data), 0) <= " + std::to_string(small_bytes));
  Arguments rows;
  for (const ChatKey& key : keys) rows.add_row(key);
  database().send_rows(sql, std::move(rows), [this](Row& row) { take_profile(row); });
}

Message View::take_message(Row& row) {
  Message message;
  fields(row, message);
  if (!message.bodies.empty())
    likely_bodies_.push_back(message.recalled ? message.bodies.front() : message.bodies.back());
  return message;
}

void View::fetch_messages(const std::vector<Touches::OfMessage>& messages) {
  static const std::string sql = messages_table.select_each("unnest($1::int8[], $2::int8[]) w (number, seq)",
                                                            "WHERE chat_number = w.number AND seq = w.seq");
  std::set<std::pair<std::uint64_t, std::uint64_t>> wanted;
  for (const auto& [key, seq] : messages) {
    if (const std::optional<Chat>& chat = chats_.at(key).record) wanted.emplace(chat->number, seq);
  }
  Arguments rows;
  for (const auto& [number, seq] : wanted) rows.add_row(number, seq);
  database().send_rows(sql, std::move(rows), [this](Row& row) {
    const auto number = row.next<std::uint64_t>();
    Message message = take_message(row);
    messages_.try_emplace({number, message.seq}, std::move(message));
  });
}

Event View::take_event(Row& row) {
  Event event;
  fields(row, event);
  if (event.body != 0) likely_bodies_.push_back(event.body);
  return event;
}

void View::fetch_events(const std::vector<Touches::OfInbox>& inboxes) {
  static const std::string sql =
      events_table.select_each("unnest($1::text[], $2::int8[], $3::int8[]) w (id, after_pos, last_pos)",
                               "WHERE user_id = w.id AND pos > w.after_pos AND pos <= w.last_pos ORDER BY pos") +
      " LIMIT " + std::to_string(events_per_fetch);
  Arguments rows;
  for (const auto& [user, after_pos, count] : inboxes) rows.add_row(user, after_pos, after_pos + clamped(count));
  database().send_rows(sql, std::move(rows), [this](Row& row) {
    std::vector<Event>& run = events_[row.next<std::string>()];
    Event event = take_event(row);
    if (run.empty() || event.pos == run.back().pos + 1) run.push_back(std::move(event));
  });
}

void View::fetch_bodies(BodyId needed) {
  static const std::string sql = bodies_table.select(
      "WHERE id = ANY ($1::int8[]) AND (id = $2 OR octet_length(fields) <= " + std::to_string(small_bytes) + ")");
  if (bodies_.size() > bodies_remembered) bodies_.clear();
  std::set<BodyId> wanted{needed};
  for (; !likely_bodies_.empty() && wanted.size() < bodies_per_fetch; likely_bodies_.pop_front()) {
    if (!bodies_.contains(likely_bodies_.front())) wanted.insert(likely_bodies_.front());
  }
  Arguments arguments;
  for (const BodyId id : wanted) arguments.add_row(id);
  arguments.add_value(needed);
  database().send(sql, std::move(arguments), [this](Row& row) { row(bodies_[row.next<std::uint64_t>()]); });
  database().wait();
}

void View::fetch_verdicts(const Pairs& users_and_ids) {
  static const std::string sql = requests_table.select_each(each_pair, "WHERE user_id = w.one AND id = w.other");
  Arguments rows;
  for (const Changes::Pair& request : users_and_ids) {
    if (verdicts_.try_emplace(request).second) rows.add_row(request.first, request.second);
  }
  database().send_rows(sql, std::move(rows), [this](Row& row) {
    Changes::Pair request;
    row(request.first, request.second);
    fields(row, verdicts_[request].emplace());
  });
}

void View::fetch_blocks(const Pairs& blockers_and_users) {
  static const std::string sql = blocks_table.select_each(each_pair, "WHERE blocker = w.one AND user_id = w.other");
  Arguments rows;
  for (const Changes::Pair& block : blockers_and_users) {
    if (blocks_.try_emplace(block, false).second) rows.add_row(block.first, block.second);
  }
  database().send_rows(sql, std::move(rows), [this](Row& row) {
    Changes::Pair block;
    row(block.first, block.second);
    blocks_[block] = true;
  });
}

}  // namespace bida::store::postgres
