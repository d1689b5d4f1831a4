// The export of a whole server: its users, then its groups, then its direct chats.

#include "cli/archive/export_job.hpp"

namespace bida::cli::archive {
namespace {

/// Each of these users may bring an answer of 256 KiB, and all are in memory at once.
constexpr std::uint64_t users_per_page = 100;

ObjectWriter query_of_users() {
  ObjectWriter query("users");
  query.integer("limit", users_per_page);
  return query;
}

void export_users(ExportJob& job) {
  job.for_each_page(query_of_users(), [&](const Json& page) {
    const std::span<const Json> users = page["users"].items();
    std::vector<std::string> queries;
    for (const Json& user : users) queries.push_back(ObjectWriter("blocks").string("as", user["user"].string()).take());
    const std::vector<Json> blocks = job.ask_all(queries);
    for (std::size_t index = 0; index < users.size(); ++index) {
      if (!users[index]["deleting"].boolean() || users[index]["banned"].boolean())
        job.write_user(users[index], blocks[index]);
    }
  });
}

void export_messages(ExportJob& job, const ChatAddress& chat, std::uint64_t last_seq, Json first_page = {}) {
  const std::uint64_t start = job.out().position();
  const std::uint64_t messages_before = job.counts().messages;
  std::uint64_t next_seq = 0;
  const auto write_page = [&](std::span<const Json> page) {
    // Retention has overtaken the export. What was written has expired too, and a hole could not be imported.
    if (next_seq != 0 && page.front()["seq"].integer() != next_seq) {
      job.out().take_back_to(start);
      job.counts().messages = messages_before;
    }
    for (const Json& message : page) job.write_message(chat, message, message["reactions"]);
    next_seq = page.back()["seq"].integer().value_or(0) + 1;
  };
  job.for_each_message_page(chat, last_seq, write_page, std::move(first_page));
  ++job.counts().chats;
}

ObjectWriter& add_member(ObjectWriter& out, std::string_view user, const Json& standing) {
  copy_fields(out.string("user", user), standing, {"firstSeq", "muted"});
  return out;
}

void export_group(ExportJob& job, const Json& group) {
  const ChatAddress chat{"", std::string(group["chat"].string())};
  ObjectWriter query("members");
  query.string("chat", chat.chat).boolean("whole", true).integer("limit", protocol::Limits().page_items);
  const Json first_page = job.ask(ObjectWriter(query).take());
  if (first_page.is_null()) return;

  ObjectWriter line("group");
  line.string("group", chat.id());
  copy_fields(line, group, {"name", "data", "owner", "writers", "moderators", "history", "pins", "keepMs"});
  if (first_page["next"].is_null()) {
    ArrayWriter members;
    for (const Json& member : first_page["members"].items()) {
      ObjectWriter entry;
      members.add(add_member(entry, member["user"].string(), member).take());
    }
    job.out().write_line(line.json("members", members.take()).take());
  } else {
    job.out().write_line(line.take());
    const auto write_members = [&](const Json& page) {
      for (const Json& member : page["members"].items()) {
        ObjectWriter entry("member");
        job.out().write_line(add_member(entry.string("group", chat.id()), member["user"].string(), member).take());
      }
    };
    job.for_each_page(query, write_members, first_page);
  }
  export_messages(job, chat, group["lastSeq"].integer().value_or(0));
}

/// Most direct chats are short, so several are asked for at once.
class DirectChatExport {
 public:
  explicit DirectChatExport(ExportJob& job) : job_(job) {}

  /// Takes those of a page of `user.chats` in which that user comes first, so that each chat is exported once.
  void take(const std::string& user, const Json& page) {
    constexpr std::size_t chats_at_once = 16;
    for (const Json& entry : page["chats"].items()) {
      const ChatAddress chat{user, std::string(entry["chat"].string())};
      const std::uint64_t last_seq = entry["lastSeq"].integer().value_or(0);
      if (!chat.chat.starts_with("user:") || chat.id() < user || last_seq == 0) continue;
      waiting_.push_back({chat, entry, last_seq});
      if (waiting_.size() == chats_at_once) flush();
    }
  }

  void flush() {
    std::vector<std::string> queries;
    for (const auto& [chat, entry, last_seq] : waiting_) {
      ObjectWriter other_entry("chats");
      other_entry.string("as", chat.id()).string("chat", chat.name_for(chat.id())).flag("unlisted", true);
      queries.push_back(other_entry.take());
      queries.push_back(ExportJob::query_of_history(chat, 0, last_seq));
    }
    const std::vector<Json> answers = job_.ask_all(queries);
    for (std::size_t index = 0; index < waiting_.size(); ++index) {
      const auto& [chat, entry, last_seq] = waiting_[index];
      const std::span<const Json> other_entries = answers[2 * index]["chats"].items();
      if (other_entries.empty()) continue;
      write_chat_line(chat, entry, other_entries.front());
      export_messages(job_, chat, last_seq, answers[2 * index + 1]);
    }
    waiting_.clear();
  }

 private:
  struct Waiting {
    ChatAddress chat;
    Json entry;  ///< As `chat.as` has it.
    std::uint64_t last_seq = 0;
  };

  void write_chat_line(const ChatAddress& chat, const Json& own, const Json& other) {
    ArrayWriter members;
    ObjectWriter entry;
    members.add(add_member(entry, chat.as, own).take());
    if (chat.id() != chat.as) members.add(add_member(entry, chat.id(), other).take());
    ObjectWriter line("direct");
    line.json("members", members.take());
    // Each is shown only the pins of messages that they can see.
    copy_fields(line, own["firstSeq"].integer() <= other["firstSeq"].integer() ? own : other, {"pins", "keepMs"});
    job_.out().write_line(line.take());
  }

  ExportJob& job_;
  std::vector<Waiting> waiting_;
};

void export_direct_chats(ExportJob& job) {
  DirectChatExport direct_chats(job);
  const auto query_of_chats = [](const Json& user) {
    ObjectWriter query("user.chats");
    query.string("user", user["user"].string());
    return query;
  };
  job.for_each_page(query_of_users(), [&](const Json& page) {
    const std::span<const Json> users = page["users"].items();
    std::vector<std::string> queries;
    for (const Json& user : users) queries.push_back(query_of_chats(user).take());
    const std::vector<Json> first_pages = job.ask_all(queries);
    for (std::size_t index = 0; index < users.size(); ++index) {
      if (users[index]["deleting"].boolean()) continue;
      const std::string user(users[index]["user"].string());
      const auto take = [&](const Json& chats) { direct_chats.take(user, chats); };
      job.for_each_page(query_of_chats(users[index]), take, first_pages[index]);
    }
  });
  direct_chats.flush();
}

}  // namespace

void export_all(ExportJob& job) {
  job.write_header();
  export_users(job);
  job.for_each_page(ObjectWriter("groups"), [&](const Json& page) {
    for (const Json& group : page["groups"].items()) export_group(job, group);
  });
  export_direct_chats(job);
}

}  // namespace bida::cli::archive
