#include <algorithm>

#include "store/local/damage.hpp"
#include "store/local/journal_store.hpp"
#include "store/local/keys.hpp"

namespace bida::store {

using namespace model;

namespace {

template <class Record>
std::optional<Record> read_row(Index& index, const std::string& row) {
  const auto bytes = index.get(row);
  if (!bytes) return std::nullopt;
  return decode<Record>(*bytes);
}

}  // namespace

User JournalStore::user(std::string_view id) {
  return read_row<User>(index_, key(Table::user, id)).value_or(User());
}

std::vector<std::pair<std::string, User>> JournalStore::users(std::string_view after, std::size_t limit) {
  std::vector<std::pair<std::string, User>> found;
  index_.scan(key(Table::user), std::string(after) + '\0', [&](std::string_view id, std::string_view bytes) {
    found.emplace_back(id, decode<User>(bytes));
    return found.size() < limit;
  });
  return found;
}

std::optional<std::string> JournalStore::pass_damaged_users(std::string_view after) {
  const std::string end = end_of(key(Table::user));
  const std::string from = key(Table::user, after) + '\0';
  std::string next = first_readable_key(disk_, from, end);
  if (next == from) {
    // The first row can be read, so it is its record that makes no sense.
    next = end;
    disk_.scan(Space::index, from, end, [&](std::string_view row, std::string_view) {
      next = row;
      return false;
    });
  }
  return next < end ? std::optional(next.substr(1)) : std::nullopt;
}

std::vector<Event> JournalStore::events(std::string_view user, std::uint64_t after_pos, std::size_t limit) {
  std::vector<Event> found;
  each_event(user, after_pos, limit, [&](const Event& event) {
    found.push_back(event);
    return true;
  });
  return found;
}

void JournalStore::each_event(std::string_view user, std::uint64_t after_pos, std::size_t limit,
                              const EventVisitor& visit) {
  if (limit == 0) return;
  EventDecoder decoder;
  index_.read_runs(item_key(Table::inbox, user), ordered(after_pos + 1), [&](std::string_view entries) {
    for (RunReader run(entries); run.next();) {
      decoder.keep_only(run.shared_value_bytes());
      const std::uint64_t pos = Decoder(run.key()).ordered();
      if (pos > after_pos && (!visit(decoder.decode(pos, run.value())) || --limit == 0)) return false;
    }
    return true;
  });
}

std::string_view JournalStore::body(BodyId id) {
  return bodies_.get(id);
}

std::optional<Verdict> JournalStore::verdict(std::string_view user, std::string_view id) {
  std::optional<Verdict> found = read_row<Verdict>(index_, item_key(Table::verdict, user, id));
  if (found || !protocol::is_uuid_v7(id)) return found;
  index_.read_log(item_key(Table::ascending_verdicts, user), id, [&](std::string_view next, std::string_view bytes) {
    if (next == id) found = decode<Verdict>(bytes);
    return false;
  });
  return found;
}

std::optional<Chat> JournalStore::chat(const ChatKey& chat_key) {
  return read_row<Chat>(index_, key(Table::chat, chat_key));
}

GroupProfile JournalStore::profile(const ChatKey& chat_key) {
  return read_row<GroupProfile>(index_, key(Table::profile, chat_key)).value_or(GroupProfile());
}

std::optional<Member> JournalStore::member(const ChatKey& chat_key, std::string_view user) {
  auto found = read_row<Member>(index_, item_key(Table::member, chat_key, user));
  if (found) found->user = user;
  return found;
}

std::vector<Member> JournalStore::members(const ChatKey& chat_key) {
  std::vector<Member> found;
  index_.scan(item_key(Table::member, chat_key), {}, [&](std::string_view user, std::string_view bytes) {
    found.emplace_back(decode<Member>(bytes)).user = user;
    return true;
  });
  return found;
}

std::vector<Message> JournalStore::messages(std::uint64_t chat_number, std::uint64_t first_seq,
                                            std::uint64_t last_seq) {
  std::vector<Message> found;
  const std::string chat = ordered(chat_number);
  index_.read_log(item_key(Table::messages, chat), ordered(first_seq),
                  [&](std::string_view key, std::string_view bytes) {
                    const std::uint64_t seq = Decoder(key).ordered();
                    if (seq <= last_seq) found.emplace_back(decode<Message>(bytes)).seq = seq;
                    return seq < last_seq;
                  });
  if (found.empty()) return found;
  const std::uint64_t first_found = found.front().seq;
  index_.scan(item_key(Table::changed_message, chat), ordered(first_found),
              [&](std::string_view key, std::string_view bytes) {
                const std::uint64_t seq = Decoder(key).ordered();
                if (seq - first_found >= found.size()) return false;
                (found[seq - first_found] = decode<Message>(bytes)).seq = seq;
                return true;
              });
  return found;
}

std::vector<ChatKey> JournalStore::recent_chats(std::string_view user, std::uint64_t before_pos, std::size_t limit) {
  std::vector<ChatKey> found;
  if (before_pos == 0) return found;
  index_.scan(item_key(Table::recent, user), ordered(~(before_pos - 1)), [&](std::string_view, std::string_view chat) {
    found.emplace_back(chat);
    return found.size() < limit;
  });
  return found;
}

std::vector<ChatKey> JournalStore::linked_chats(std::string_view user, std::string_view prefix, std::size_t limit) {
  std::vector<ChatKey> found;
  const std::string_view from =
      prefix.empty() && user == lowest_link_.first ? std::string_view(lowest_link_.second) : "";
  index_.scan(item_key(Table::link, user, prefix), from, [&](std::string_view rest, std::string_view) {
    found.emplace_back(prefix).append(rest);
    return found.size() < limit;
  });
  if (prefix.empty() && !found.empty()) lowest_link_ = {std::string(user), found.front()};
  return found;
}

bool JournalStore::blocks(std::string_view blocker, std::string_view user) {
  return index_.get(item_key(Table::block, blocker, user)).has_value();
}

std::vector<std::string> JournalStore::blocked_users(std::string_view blocker) {
  std::vector<std::string> found;
  index_.scan(item_key(Table::block, blocker), {}, [&](std::string_view user, std::string_view) {
    found.emplace_back(user);
    return true;
  });
  return found;
}

std::optional<Deletion> JournalStore::deletion() {
  if (!deletions_) {
    std::map<std::string, Deletion> all;
    const auto add = [&](std::string_view user, std::string_view bytes) {
      all.emplace(user, decode<Deletion>(bytes));
      return true;
    };
    index_.scan(key(Table::deletion), {}, add, AtDamage::pass_over);
    deletions_ = std::move(all);
  }
  if (deletions_->empty()) return std::nullopt;
  auto [user, job] = *deletions_->begin();
  job.user = user;
  return job;
}

}  // namespace bida::store
