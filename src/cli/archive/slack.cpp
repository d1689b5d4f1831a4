// Walks a Slack export: its lists of users and chats, and then each chat's days.

#include "cli/archive/slack.hpp"

#include <fmt/format.h>

#include <array>

#include "cli/archive/remote.hpp"
#include "cli/archive/slack_files.hpp"
#include "cli/archive/slack_message.hpp"
#include "cli/text.hpp"
#include "files/file.hpp"

namespace bida::cli::archive {
namespace {

/// A place holds a file's number above these bits, and in them an entry's, which is 0 for the file as a whole.
constexpr unsigned entry_bits = 32;

struct SlackList {
  enum class Kind : std::uint8_t { channel, small_group, direct };

  const char* file;
  Kind kind;
};

constexpr std::array<SlackList, 4> slack_lists{{{"channels.json", SlackList::Kind::channel},
                                                {"groups.json", SlackList::Kind::channel},
                                                {"mpims.json", SlackList::Kind::small_group},
                                                {"dms.json", SlackList::Kind::direct}}};

/// Sorts as the times do, also where the seconds have fewer digits.
std::string sort_key(std::string_view ts) {
  const std::string_view seconds = take_until(ts, '.');
  return fmt::format("{:0>12}.{}", seconds, ts);
}

/// No message in the file of that day is older, whatever the workspace's time zone.
std::string earliest_key_in(const std::string& day_file) {
  constexpr std::uint64_t day_seconds = 86'400;
  const std::string midnight = fmt::format("\"{}T00:00Z\"", fs::path(day_file).stem().string());
  const Result<std::uint64_t> ms = TimeReader().read(Json::parse(midnight).value_or(Json()));
  return sort_key(std::to_string(ms ? std::max(*ms / 1000, day_seconds) - day_seconds : 0));
}

/// Bida's names are single lines of a bounded length.
std::string fitting_name(std::string_view name) {
  return std::string(first_bytes(printable(trim(name)), protocol::Limits().name_bytes));
}

class SlackReader {
 public:
  SlackReader(const SlackFiles& files, SlackIds ids, std::vector<std::string>& file_names, Intake& intake,
              Refusals& refusals, const Stop& stop)
      : files_(files), ids_(ids), file_names_(file_names), intake_(intake), refusals_(refusals), stop_(stop) {}

  void run() {
    for (const char* name : {"users.json", "org_users.json"}) {
      read_entries(name, [&](const Json& user, Place place) { take_user(user, place); });
    }
    for (const SlackList& list : slack_lists) {
      if (!files_.has(list.file)) continue;
      preview_entries(files_.read(list.file), [&](const Json& chat) {
        if (chat["name"].is_string()) directory_.channel_names.emplace(chat["id"].string(), chat["name"].string());
      });
    }
    for (const SlackList& list : slack_lists) {
      read_entries(list.file, [&](const Json& chat, Place place) { take_chat(chat, list.kind, place); });
    }
    for (const auto& [folder, days] : days_) {
      if (folder.starts_with("FC:")) {
        refusals_.warn(place_of_file(folder), "these comments on a canvas or a list are left out");
      } else {
        refusals_.refuse(place_of_file(folder),
                         "none of channels.json, groups.json, mpims.json and dms.json has this chat");
      }
    }
    if (stray_changes_ > 0) {
      refusals_.warn(first_stray_place_,
                     fmt::format("this is the first of {} to messages that the export lacks, which are left out",
                                 counted(stray_changes_, "change")));
    }
    if (empty_messages_ > 0) {
      refusals_.warn(first_empty_place_, fmt::format("this is the first of {} with nothing to show, which are left out",
                                                     counted(empty_messages_, "message")));
    }
  }

 private:
  Place place_of_file(const std::string& name) {
    file_names_.push_back(name);
    return (file_names_.size() - 1) << entry_bits;
  }

  /// A file that the export lacks has none.
  void read_entries(const std::string& name, const std::function<void(const Json&, Place)>& take) {
    throw_if_stopped(stop_);
    if (!files_.has(name)) return;
    const Place file_place = place_of_file(name);
    Result<std::string> text = files_.read(name);
    if (!text) return refusals_.refuse(file_place, text.error().message);
    Place place = file_place;
    const std::optional<Error> fault = for_each_slack_entry(*std::move(text), [&](const Result<Json>& entry) {
      ++place;
      if (!entry) return refusals_.refuse(place, entry.error().message);
      take(*entry, place);
    });
    if (fault) refusals_.refuse(file_place, fault->message);
  }

  /// For a first pass over a file. It leaves the refusals to read_entries().
  static void preview_entries(Result<std::string> text, const std::function<void(const Json&)>& take) {
    if (!text) return;
    for_each_slack_entry(*std::move(text), [&](const Result<Json>& entry) {
      if (entry) take(*entry);
    });
  }

  void take_user(const Json& user, Place place) {
    const Json& profile = user["profile"];
    std::string_view id = ids_ == SlackIds::email ? profile["email"].string() : std::string_view();
    if (ids_ == SlackIds::name) id = user["name"].string();
    if (id.empty()) id = user["id"].string();
    std::string_view name = first_text(profile, {"display_name", "real_name"});
    if (name.empty()) name = first_text(user, {"real_name", "name"});
    add_user(user["id"].string(), id, name, first_text(profile, {"image_192", "image_72"}), place);
  }

  void add_user(std::string_view slack_id, std::string_view id, std::string_view name, std::string_view avatar,
                Place place) {
    const auto [entry, is_new] =
        directory_.users.emplace(slack_id, SlackDirectory::User{std::string(id), fitting_name(name)});
    if (!is_new) return;
    ObjectWriter line("user");
    line.string("user", id);
    if (!entry->second.name.empty()) line.string("name", entry->second.name);
    if (!avatar.empty()) line.string("avatar", avatar);
    intake_.take(place, line.take());
  }

  void take_chat(const Json& entry, SlackList::Kind kind, Place place) {
    std::vector<std::string> members;
    for (const Json& member : entry["members"].items()) members.push_back(directory_.id_of(member.string()));
    const std::vector<std::string> days = take_days(entry);
    if (kind != SlackList::Kind::direct) {
      const ChatAddress group = take_group(entry, kind, members, place);
      return take_messages(SlackChat(group, entry, directory_), days);
    }
    if (members.empty() || members.size() > 2)
      return refusals_.refuse(place, "`members` must have the chat's two users");
    take_messages(SlackChat(ChatAddress::of_direct(members.front(), members.back()), entry, directory_), days);
  }

  /// A direct chat's folder is named by its id, and any other by its name.
  std::vector<std::string> take_days(const Json& entry) {
    for (const char* field : {"name", "id"}) {
      if (auto found = days_.extract(composed(entry[field].string()))) return std::move(found.mapped());
    }
    return {};
  }

  ChatAddress take_group(const Json& entry, SlackList::Kind kind, const std::vector<std::string>& members,
                         Place place) {
    const bool is_channel = kind == SlackList::Kind::channel;
    const std::string_view id =
        is_channel && ids_ != SlackIds::id ? first_text(entry, {"name", "id"}) : entry["id"].string();
    ObjectWriter line("group");
    line.string("group", id).json("members", "[]");
    if (is_channel) {
      line.string("name", fitting_name(entry["name"].string())).string("history", "all");
      ObjectWriter data;
      for (const char* field : {"topic", "purpose"}) {
        const std::string text = plain_text(entry[field]["value"].string(), directory_).text;
        if (!text.empty()) data.string(field, text);
      }
      if (!data.view_fields().empty()) line.json("data", data.take());
      const std::string creator = directory_.id_of(entry["creator"].string());
      if (std::ranges::count(members, creator) > 0) line.string("owner", creator);
    } else {
      line.string("name", fitting_name(names_of(entry["members"])));
    }
    if (entry["is_archived"].boolean()) line.string("writers", "none");
    intake_.take(place, line.take());
    for (const std::string& user : members) {
      intake_.take(place, ObjectWriter("member").string("group", id).string("user", user).take());
    }
    return ChatAddress::of_group(id);
  }

  [[nodiscard]] std::string names_of(const Json& members) const {
    std::vector<std::string_view> names;
    for (const Json& member : members.items()) {
      const auto user = directory_.users.find(member.string());
      names.push_back(user == directory_.users.end() ? member.string() : user->second.name);
    }
    return fmt::format("{}", fmt::join(names, ", "));
  }

  void note_changes(SlackChat& chat, const std::string& day) const {
    throw_if_stopped(stop_);
    Result<std::string> text = files_.read(day);
    const auto has = [&](std::string_view word) { return text->find(word) != std::string::npos; };
    if (!text || (!has("\"message_changed\"") && !has("\"message_deleted\""))) return;
    preview_entries(std::move(text), [&](const Json& entry) {
      if (SlackChat::is_change(entry)) chat.note_change(entry);
    });
  }

  // A day's file need not be sorted, and may hold later days' replies to its threads. So a message waits until no
  // later file can have an older one.
  void take_messages(SlackChat chat, const std::vector<std::string>& days) {
    for (const std::string& day : days) note_changes(chat, day);
    std::multimap<std::string, std::pair<Place, std::string>> waiting;
    std::vector<std::pair<Place, std::string>> changes;  // Each with the `ts` of its message.
    const auto pass_on_before = [&](const std::string& key) {
      for (; !waiting.empty() && waiting.begin()->first < key; waiting.erase(waiting.begin())) {
        intake_.take(waiting.begin()->second.first, waiting.begin()->second.second);
      }
    };
    for (const std::string& day : days) {
      pass_on_before(earliest_key_in(day));
      read_entries(day, [&](const Json& message, Place place) {
        if (SlackChat::is_change(message)) {
          changes.emplace_back(place, SlackChat::changed_ts(message));
        } else if (auto line = line_for(chat, message, place)) {
          waiting.emplace(sort_key(message["ts"].string()), std::pair(place, std::move(*line)));
        }
      });
    }
    for (const auto& [key, entry] : waiting) intake_.take(entry.first, entry.second);
    for (const auto& [place, ts] : changes) {
      if (!chat.has_met_changed(ts) && ++stray_changes_ == 1) first_stray_place_ = place;
    }
  }

  std::optional<std::string> line_for(SlackChat& chat, const Json& message, Place place) {
    if (message["ts"].string().empty()) {
      refusals_.refuse(place, "this message has no `ts`");
      return std::nullopt;
    }
    // Bots, and people of other workspaces, are not in users.json.
    const std::string author = slack_author(message);
    if (!directory_.users.contains(author) && !slack_author_name(message).empty()) {
      add_user(author, author, slack_author_name(message), "", place);
    }
    std::optional<std::string> line = chat.line_for(message);
    if (!line && ++empty_messages_ == 1) first_empty_place_ = place;
    return line;
  }

  const SlackFiles& files_;
  SlackIds ids_;
  std::vector<std::string>& file_names_;
  Intake& intake_;
  Refusals& refusals_;
  const Stop& stop_;
  SlackDirectory directory_;
  std::map<std::string, std::vector<std::string>> days_ = files_.days_by_folder();  ///< Of chats not yet read.
  std::uint64_t empty_messages_ = 0;
  Place first_empty_place_ = 0;
  std::uint64_t stray_changes_ = 0;
  Place first_stray_place_ = 0;
};

class SlackExport final : public Source {
 public:
  SlackExport(const fs::path& path, SlackIds ids) : files_(path), ids_(ids) {}

  void read(Intake& intake, Refusals& refusals, const Stop& stop) override {
    SlackReader(files_, ids_, file_names_, intake, refusals, stop).run();
  }

  [[nodiscard]] std::string name_of(Place place) const override {
    const std::string& file = file_names_.at(place >> entry_bits);
    const auto entry = static_cast<std::uint32_t>(place);
    return entry == 0 ? file : fmt::format("{}, entry {}", file, entry);
  }

 private:
  SlackFiles files_;
  SlackIds ids_;
  std::vector<std::string> file_names_;
};

}  // namespace

SlackIds slack_ids_named(const std::string& name) {
  if (name == "id") return SlackIds::id;
  if (name == "name") return SlackIds::name;
  if (name == "email") return SlackIds::email;
  throw std::invalid_argument("expected id, name or email");
}

bool is_slack_export(const fs::path& path) {
  std::error_code ignored;
  if (path == "-") return false;
  if (is_directory(path, ignored)) return true;
  return is_regular_file(path, ignored) && files::File::open(path).read(0, 4) == "PK\3\4";
}

std::unique_ptr<Source> open_slack_export(const fs::path& path, SlackIds ids) {
  return std::make_unique<SlackExport>(path, ids);
}

}  // namespace bida::cli::archive
