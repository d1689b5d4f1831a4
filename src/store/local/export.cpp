#include "store/local/export.hpp"

#include <algorithm>

#include "store/local/keys.hpp"

namespace bida::store {

using namespace model;

namespace {

constexpr std::size_t bytes_per_part = 2 * protocol::mib;
constexpr std::size_t bytes_per_record = 128;
constexpr std::uint64_t records_per_page = 1024;

void for_each_row(Index& index, Table table, const std::function<void(std::string_view, std::string_view)>& visit) {
  index.scan(key(table), {}, [&](std::string_view name, std::string_view bytes) {
    visit(name, bytes);
    return true;
  });
}

Changes::Pair owner_and_item(std::string_view name) {
  const std::size_t split = name.find('\0');
  return Changes::Pair(name.substr(0, split), name.substr(split + 1));
}

}  // namespace

// Opening moves the whole journal into the tables, where index_ finds it.
Export::Export(Disk& disk) : disk_(disk), store_(disk, {}), index_(disk, 0) {}

Export::Counts Export::count() {
  Counts counts;
  for_each_row(index_, Table::user, [&](std::string_view, std::string_view bytes) {
    const auto user = decode<User>(bytes);
    ++counts.users;
    counts.events += user.head.pos - user.floor.pos;
  });
  for_each_row(index_, Table::chat, [&](std::string_view, std::string_view bytes) {
    ++counts.chats;
    counts.messages += decode<Chat>(bytes).last_seq;
  });
  return counts;
}

void Export::run(const Sink& sink) {
  sink_ = &sink;
  for_each_row(index_, Table::user, [&](auto id, auto bytes) { add_user(std::string(id), decode<User>(bytes)); });
  for_each_row(index_, Table::chat, [&](auto name, auto bytes) { add_chat(ChatKey(name), decode<Chat>(bytes)); });
  for_each_row(index_, Table::profile, [&](auto name, auto bytes) {
    part_.profiles.emplace(name, decode<GroupProfile>(bytes));
    grew(bytes.size());
  });
  for_each_row(index_, Table::verdict, [&](auto name, auto bytes) {
    const auto [user, id] = owner_and_item(name);
    add_verdict(user, id, bytes);
  });
  for (const Table table : {Table::link, Table::block}) {
    for_each_row(index_, table, [&](auto name, auto) {
      (table == Table::link ? part_.links : part_.blocks).emplace(owner_and_item(name), true);
      grew(name.size());
    });
  }
  for_each_row(index_, Table::deletion, [&](auto user, auto bytes) {
    part_.deletions.emplace(user, decode<Deletion>(bytes));
    grew(bytes.size());
  });
  store_.hooks().for_each([&](Hook hook) {
    const std::size_t bytes = hook.chat.size() + hook.fields.size();
    part_.hooks.push_back(std::move(hook));
    grew(bytes);
  });
  disk_.scan(Space::bodies, ordered(0), ordered(UINT64_MAX), [&](std::string_view name, std::string_view bytes) {
    add_bodies(name, bytes);
    return true;
  });
  hand_over();
}

void Export::add_user(const std::string& id, const User& user) {
  ++counts_.users;
  std::uint64_t after_pos = user.floor.pos;
  do {
    // A part names a user once.
    if (!part_.users.empty() && part_.users.back().id == id) hand_over();
    std::vector<Event> events;
    if (after_pos < user.head.pos) events = store_.events(id, after_pos, records_per_page);
    const std::size_t count = events.size();
    counts_.events += count;
    part_.users.push_back({id, user, user.floor.pos, std::move(events)});
    grew(count * bytes_per_record);
    after_pos += records_per_page;
  } while (after_pos < user.head.pos);

  index_.read_log(item_key(Table::ascending_verdicts, id), {}, [&](std::string_view request, std::string_view bytes) {
    add_verdict(id, request, bytes);
    return true;
  });
}

void Export::add_chat(const ChatKey& chat_key, const Chat& chat) {
  ++counts_.chats;
  part_.chats.push_back({chat_key, chat});
  for (const Member& member : store_.members(chat_key)) {
    part_.members.push_back({chat_key, member.user, member});
    grew(chat_key.size());
  }
  for (std::uint64_t after_seq = 0; after_seq < chat.last_seq; after_seq += records_per_page) {
    std::vector<Message> page = store_.messages(chat.number, after_seq + 1, after_seq + records_per_page);
    const std::size_t count = page.size();
    counts_.messages += count;
    part_.messages.push_back({chat.number, std::move(page)});
    grew(count * bytes_per_record);
  }
  grew(chat_key.size());
}

// A block's key is its first id alone, and a long body's has more after it.
void Export::add_bodies(std::string_view name, std::string_view bytes) {
  const std::size_t before = part_.bodies.size();
  Decoder key_in(name);
  BodyId id = key_in.ordered();
  if (key_in.done()) {
    for (const std::string_view body : Bodies::slots_of(bytes)) {
      if (!body.empty()) part_.bodies.emplace_back(id, body);
      ++id;
    }
  } else {
    part_.bodies.emplace_back(id, bytes);
  }
  counts_.bodies += part_.bodies.size() - before;
  grew(bytes.size());
}

void Export::add_verdict(std::string_view user, std::string_view id, std::string_view bytes) {
  part_.verdicts.push_back({user, id, decode<Verdict>(bytes)});
  ++counts_.requests;
  grew(bytes.size());
}

void Export::grew(std::size_t bytes) {
  part_bytes_ += bytes_per_record + bytes;
  if (part_bytes_ >= bytes_per_part) hand_over();
}

void Export::hand_over() {
  (*sink_)(part_, counts_);
  part_ = {};
  part_bytes_ = 0;
}

}  // namespace bida::store
