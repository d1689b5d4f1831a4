#include "backup/survey.hpp"

#include <algorithm>
#include <set>
#include <vector>

#include "chat/inbox/parts.hpp"
#include "store/local/damage.hpp"
#include "store/local/journal_store.hpp"
#include "store/local/keys.hpp"

namespace bida::backup {

using namespace chat;
using namespace store;

namespace {

constexpr std::uint64_t items_per_try = ranges_per_read;

bool can_read(const std::function<void()>& read) {
  try {
    read();
    return true;
  } catch (const Damaged&) {
    return false;
  }
}

/// The rows of the users or of the chats. Where the list of them has a gap, the other table may still name some.
struct Listing {
  struct Gap {
    std::string after;
    std::string before;  ///< empty at the end of the table
  };

  std::vector<Gap> gaps;
  std::set<std::string> in_gaps;

  void note(const std::string& name) {
    const auto holds = [&](const Gap& gap) { return name > gap.after && (gap.before.empty() || name < gap.before); };
    if (std::any_of(gaps.begin(), gaps.end(), holds)) in_gaps.insert(name);
  }
};

class Survey {
 public:
  // Opening moves the whole journal into the tables, so scans of the disk see everything.
  Survey(Disk& disk, const std::function<void(const Loss&)>& found, const std::function<void()>& go_on)
      : disk_(disk), store_(disk, {}), found_(found), go_on_(go_on) {}

  void run() {
    users_.gaps = each_name(User::table, [](const std::string&) {});
    chats_.gaps = each_name(Chat::table, [](const std::string&) {});
    each_name(Chat::table, [&](const ChatKey& chat) { try_chat(chat); });
    each_name(User::table, [&](const std::string& id) { try_user(id); });
    for (const ChatKey& chat : chats_.in_gaps) try_chat(chat);
    for (const std::string& id : users_.in_gaps) try_user(id);
    report_gaps(users_, "users");
    report_gaps(chats_, "chats");
    for (const Layout& layout : schema()) {
      const Table& table = *layout.table;
      const bool is_queue = table.kind == Table::Kind::queue;
      const bool is_of_files = &table == &StoredFile::table || &table == &FileHolder::table;
      if ((is_queue || is_of_files) && !can_scan(std::string(1, table.code)))
        found_({.what = std::string(table.holds)});
    }
    if (!can_scan(std::string(erased_prefix)))
      found_({.what = "the list of erased content that is still to be purged"});
  }

 private:
  using ReadRange = std::function<void(std::uint64_t first, std::uint64_t last)>;

  std::vector<Listing::Gap> each_name(const Table& table, const std::function<void(const std::string&)>& visit) {
    std::vector<Listing::Gap> gaps;
    std::string name;
    bool in_gap = false;
    const auto visit_row = [&](std::string_view row, std::string_view) {
      go_on_();
      name = row.substr(1);
      if (in_gap) gaps.back().before = name;
      in_gap = false;
      visit(name);
      return true;
    };
    scan_readable(disk_, key_of(table, ""), end_of(key_of(table, "")), visit_row, [&](const Damaged&) {
      if (!in_gap) gaps.push_back({name});
      in_gap = true;
    });
    return gaps;
  }

  void report_gaps(const Listing& listing, const std::string& kind) {
    for (const auto& [after, before] : listing.gaps) {
      std::string what = "the records of any other " + kind;
      if (!after.empty()) what += " after \"" + after + '"';
      if (!before.empty()) what += " before \"" + before + '"';
      found_({.what = what});
    }
  }

  bool can_scan(const std::string& prefix) {
    return can_read([&] {
      disk_.scan(Space::index, prefix, end_of(prefix), [](std::string_view, std::string_view) { return true; });
    });
  }

  /// Reports each run of the numbers from `first` to `last` that `read` fails for. `noun` names one of them.
  void try_numbers(Loss loss, const std::string& noun, std::uint64_t first, std::uint64_t last, const ReadRange& read) {
    std::uint64_t lost_from = 0;
    const auto end_run = [&](std::uint64_t readable) {
      if (lost_from == 0) return;
      const std::string start = std::to_string(lost_from);
      const bool one = lost_from == readable - 1;
      loss.what = one ? noun + " " + start : noun + "s " + start + " to " + std::to_string(readable - 1);
      found_(loss);
      lost_from = 0;
    };
    for (std::uint64_t start = first; start <= last; start += items_per_try) {
      go_on_();
      const std::uint64_t stop = std::min(last, start + items_per_try - 1);
      if (can_read([&] { read(start, stop); })) {
        end_run(start);
        continue;
      }
      for (std::uint64_t number = start; number <= stop; ++number) {
        if (can_read([&] { read(number, number); })) {
          end_run(number);
        } else if (lost_from == 0) {
          lost_from = number;
        }
      }
    }
    end_run(last + 1);
  }

  /// Reports the tables under `parent` in which some of one owner's rows cannot be read. An inbox is reported by `pos`.
  void try_owned_tables(Loss loss, const Table& parent) {
    std::set<std::string_view> reported;
    for (const Layout& layout : schema()) {
      const Table& table = *layout.table;
      if (table.locked_by != &parent || &table == &Event::table) continue;
      const auto read_all = [&] { store_.scan(table, {loss.name}, [](auto&&...) { return true; }); };
      if (can_read(read_all) || !reported.insert(table.holds).second) continue;
      loss.what = table.holds;
      found_(loss);
    }
  }

  void try_user(const std::string& id) {
    const auto lost = [&](std::string what) { found_({Loss::Owner::user, id, std::move(what)}); };
    User user;
    if (!can_read([&] { user = read_user(store_, id); }))
      lost("the user's record, which every request by them or to one of their chats needs");
    if (user.profile != 0 && !can_read([&] { read_body(store_, user.profile); })) lost("the profile");
    const auto read_events = [&](std::uint64_t first, std::uint64_t last) {
      for (const Event& event : find_events(store_, user, first - 1, last - first + 1)) {
        if (event.body != 0) read_body(store_, event.body);
      }
    };
    try_numbers({Loss::Owner::user, id}, "inbox event", user.floor.pos + 1, user.head.pos, read_events);
    try_owned_tables({Loss::Owner::user, id}, User::table);
    const std::string links = key_of(Link::table, id);
    const auto note_chat = [&](std::string_view row, std::string_view) {
      chats_.note(std::string(row.substr(links.size())));
      return true;
    };
    scan_readable(disk_, links, end_of(links), note_chat, [](const Damaged& /*reported above*/) {});
  }

  void try_chat(const ChatKey& chat_key) {
    const auto lost = [&](std::string what) { found_({Loss::Owner::chat, chat_key, std::move(what)}); };
    std::optional<Chat> chat;
    if (!can_read([&] { chat = find<Chat>(store_, "", chat_key); }))
      lost("the chat's record, which all requests about it need");
    if (!can_read([&] { find<GroupProfile>(store_, "", chat_key); })) lost(std::string(GroupProfile::table.holds));
    const auto read_members = [&] {
      for_each<Member>(store_, {chat_key}, [&](const Member& member) {
        users_.note(member.user);
        return true;
      });
    };
    can_read(read_members);
    try_owned_tables({Loss::Owner::chat, chat_key}, Chat::table);
    if (!chat) return;
    const auto read_messages = [&](std::uint64_t first, std::uint64_t last) {
      for (const Message& message : find_all<Message>(store_, messages_between(chat->number, first, last))) {
        for (const BodyId body : message.bodies) read_body(store_, body);
      }
    };
    try_numbers({Loss::Owner::chat, chat_key}, "message", chat->floor + 1, chat->last_seq, read_messages);
    if (!chat->log) return;
    const auto read_entries = [&](std::uint64_t first, std::uint64_t last) {
      find_all<LogEntry>(store_, entries_after(chat->number, first - 1, last - first + 1));
    };
    try_numbers({Loss::Owner::chat, chat_key}, "logged event", chat->log->floor + 1, chat->log->last, read_entries);
  }

  Disk& disk_;
  JournalStore store_;
  const std::function<void(const Loss&)>& found_;
  const std::function<void()>& go_on_;
  Listing users_;
  Listing chats_;
};

}  // namespace

void survey_damage(Disk& disk, const std::function<void(const Loss&)>& found, const std::function<void()>& go_on) {
  Survey(disk, found, go_on).run();
}

}  // namespace bida::backup
