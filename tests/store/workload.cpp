#include "store/workload.hpp"

#include <algorithm>
#include <array>

#include "protocol/json.hpp"

namespace bida::test {

using namespace model;
using namespace std::string_literals;

namespace {

// Some are prefixes of others, some differ only in case, and some hold what a pattern or a query would act on.
constexpr std::array workload_users = {"al", "al ice", "Al", "b%'\\_", "你好", "z"};
constexpr std::array workload_chats = {"group:g", "group:g 2", "group:é%", "users:al\tz", "users:al\tal ice"};
constexpr std::uint64_t first_at_ms = 1'800'000'000'000;
constexpr std::uint64_t event_types = static_cast<std::uint64_t>(EventType::invalidated) + 1;

/// They ascend as `number` does.
std::string uuid_v7_of(std::uint64_t number) {
  constexpr std::uint64_t lowest_of_twelve_digits = 100'000'000'000;
  return "01900000-0000-7000-8000-" + std::to_string(lowest_of_twelve_digits + number);
}

}  // namespace

Changes Workload::next(const ModelStore& before, Source& numbers) {
  Draft draft{before, numbers};
  do {
    for (const char* key : workload_chats) {
      if (one_in(3)) change_chat(draft, key);
    }
    for (const char* id : workload_users) {
      if (one_in(2)) change_user(draft, id);
    }
  } while (draft.changes.empty());
  return std::move(draft.changes);
}

std::uint64_t Workload::any_number() {
  const std::uint64_t bits = random_() & protocol::max_integer;
  return bits >> below(54);
}

std::string Workload::any_user() {
  return workload_users.at(below(workload_users.size()));
}

void Workload::change_chat(Draft& draft, const ChatKey& key) {
  const auto known = draft.before.chats.find(key);
  const std::optional<Chat> stored = known == draft.before.chats.end() ? std::nullopt : known->second;
  Chat chat = stored ? *stored : Chat{.number = draft.numbers.next_number(), .all_history = one_in(2)};
  const bool group = key.starts_with("group:");
  const bool shrinks = stored && !group && one_in(4);
  const bool goes = shrinks && drop_messages(draft, chat);
  if (!shrinks) change_messages(draft, chat);
  change_members(draft, key, goes);
  chat.member_count = below(2001);
  chat.joinings = any_number();
  chat.owner = group ? any_user() : "";
  draft.changes.chats.push_back({key, goes ? std::nullopt : std::optional(chat)});
  if (!group || !one_in(3)) return;
  GroupProfile& profile = draft.changes.profiles[key];
  if (!one_in(3)) profile.name = one_in(3) ? "" : "name\0 "s + std::to_string(++serial_);
  if (one_in(2)) profile.data = R"({"z":1.50,"a":"\u0000"})";
}

void Workload::change_members(Draft& draft, const ChatKey& key, bool all_leave) {
  const auto known = draft.before.members.find(key);
  for (const char* user : workload_users) {
    const bool was_member = known != draft.before.members.end() && known->second.contains(user);
    if (all_leave ? !was_member : !one_in(3)) continue;
    const std::uint64_t old_last_pos = was_member ? known->second.at(user).last_pos : 0;
    const std::array last_positions = {std::uint64_t{0}, old_last_pos, ++serial_, ++serial_};
    std::optional<Member> record;
    if (!all_leave && !(was_member && one_in(4))) {
      record = Member{user,         any_number(), any_number(), any_number(),
                      any_number(), any_number(), any_number(), last_positions.at(below(last_positions.size())),
                      one_in(2),    one_in(2)};
    }
    if (record || one_in(2)) draft.changes.links[{user, key}] = record.has_value();
    draft.changes.members.push_back({key, user, record, old_last_pos});
  }
}

void Workload::change_messages(Draft& draft, Chat& chat) {
  Changes::OfMessages changes{chat.number};
  if (const auto held = draft.before.messages.find(chat.number); held != draft.before.messages.end()) {
    for (const auto& [seq, message] : held->second) {
      if (!message.recalled && one_in(held->second.size()))
        change_message(draft, changes.changed.emplace_back(message));
    }
  }
  for (std::uint64_t count = one_in(16) ? 60 : below(4); count > 0; --count) {
    Message& message = changes.added.emplace_back(Message{++chat.last_seq, first_at_ms + ++serial_, any_user(),
                                                          uuid_v7_of(serial_), below(chat.last_seq), one_in(4)});
    message.bodies = {add_body(draft)};
    if (one_in(6)) change_message(draft, message);
  }
  if (!changes.added.empty() || !changes.changed.empty()) draft.changes.messages.push_back(std::move(changes));
}

void Workload::change_message(Draft& draft, Message& message) {
  if (one_in(3)) {
    message.bodies.push_back(add_body(draft));
  } else if (one_in(2)) {
    message.reactions.push_back({"👍" + std::to_string(++serial_), any_user()});
  } else {
    for (const BodyId id : message.bodies) draft.changes.erased_bodies[id] = R"("recalled":true)";
    message.recalled = true;
    message.reactions.clear();
  }
}

bool Workload::drop_messages(Draft& draft, const Chat& chat) {
  const auto held = draft.before.messages.find(chat.number);
  if (held == draft.before.messages.end() || held->second.empty()) return true;
  const std::uint64_t after_seq = held->second.begin()->first - 1;
  const std::uint64_t last_seq = one_in(2) ? chat.last_seq : after_seq + 1 + below(held->second.size());
  draft.changes.dropped_messages.push_back({chat.number, after_seq, last_seq});
  return last_seq == chat.last_seq;
}

BodyId Workload::add_body(Draft& draft) {
  const BodyId id = draft.numbers.next_number();
  const std::string text = std::string(content_mark) + std::to_string(id) + ".\0é"s;
  const std::string padding(one_in(100) ? 40'000 : below(one_in(10) ? 2000 : 100), 'x');
  draft.changes.bodies.emplace_back(id, protocol::ObjectWriter().string("text", text + padding).take_fields());
  return id;
}

void Workload::change_user(Draft& draft, const std::string& id) {
  const auto known = draft.before.users.find(id);
  Changes::OfUser user{id, known == draft.before.users.end() ? User() : known->second};
  User& record = user.record;
  user.old_floor_pos = record.floor.pos;
  if (one_in(20)) {
    record.floor = record.head = {record.head.pos + 1, first_at_ms + ++serial_};  // As at the end of a deletion.
  } else if (one_in(4)) {
    record.floor = {record.floor.pos + below(record.head.pos - record.floor.pos + 1), any_number()};
  }
  for (std::uint64_t count = one_in(16) ? 100 : below(4); count > 0; --count) add_event(draft, user);
  for (std::uint64_t count = below(3); count > 0; --count) add_verdict(draft, user);
  for (std::uint64_t* number : {&record.oldest_at, &record.acked_pos, &record.unread}) *number = any_number();
  record.blocks = below(2001);
  record.banned = one_in(2);
  if (one_in(3)) {
    const std::string other = any_user();
    draft.changes.blocks[{id, other}] = !one_in(3);
  }
  if (record.deleting || one_in(10)) {
    record.deleting = one_in(2);
    auto& job = draft.changes.deletions[id];
    if (record.deleting) job = Deletion{id, one_in(2) ? "" : workload_chats.back(), any_number()};
  }
  draft.changes.users.push_back(std::move(user));
}

void Workload::add_event(const Draft& draft, Changes::OfUser& user) {
  Event event{.type = static_cast<EventType>(below(event_types)), .pos = user.record.head.pos + 1, .at = any_number()};
  if (!one_in(5)) event.chat = "user:" + any_user();
  if (draft.changes.bodies.empty() || one_in(3)) {
    event.fields = protocol::ObjectWriter().integer("seq", any_number()).take_fields();
  } else {
    event.body = draft.changes.bodies.back().first;
    event.seq = any_number();
    event.from = any_user();
  }
  user.record.head = {event.pos, event.at};
  user.events.push_back(std::move(event));
}

// An id is a UUIDv7 above all before, one below them, or no UUID at all.
void Workload::add_verdict(Draft& draft, Changes::OfUser& user) {
  constexpr std::uint64_t middle = 1'000'000;
  ++serial_;
  const std::array ids = {uuid_v7_of(middle + serial_), uuid_v7_of(middle - serial_), "é" + std::to_string(serial_)};
  const std::string& id = ids.at(below(ids.size()));
  const bool highest = protocol::is_uuid_v7(id) && id > user.record.highest_id;
  if (highest) user.record.highest_id = id;
  Verdict verdict{.detail = R"("seq":)" + std::to_string(serial_)};
  for (char& byte : verdict.hash) byte = static_cast<char>(random_());
  if (one_in(3)) verdict.error = static_cast<protocol::ErrorCode>(1 + below(8));
  draft.changes.verdicts.push_back({user.id, id, verdict, highest});
}

}  // namespace bida::test
