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

void export_messages(ExportJob& job, const ChatAddress& chat, std::uint64_t last_seq) {
  const std::uint64_t start = job.out().position();
  const std::uint64_t messages_before = job.counts().messages;
  std::uint64_t next_seq = 0;
  job.for_each_message_page(chat, last_seq, [&](std::span<const Json> page) {
    // Retention has overtaken the export. What was written has expired too, and a hole could not be imported.
    if (next_seq != 0 && page.front()["seq"].integer() != next_seq) {
      job.out().take_back_to(start);
      job.counts().messages = messages_before;
    }
    for (const Json& message : page) job.write_message(chat, message, message["reactions"]);
    next_seq = page.back()["seq"].integer().value_or(0) + 1;
  });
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

/// `own` and `other` are the chat's entries for `chat.as` and for the other user.
void export_direct_chat(ExportJob& job, const ChatAddress& chat, const Json& own, const Json& other) {
  ArrayWriter members;
  ObjectWriter entry;
  members.add(add_member(entry, chat.as, own).take());
  if (chat.id() != chat.as) members.add(add_member(entry, chat.id(), other).take());
  ObjectWriter line("direct");
  line.json("members", members.take());
  // Each is shown only the pins of messages that they can see.
  copy_fields(line, own["firstSeq"].integer() <= other["firstSeq"].integer() ? own : other, {"pins", "keepMs"});
  job.out().write_line(line.take());
  export_messages(job, chat, own["lastSeq"].integer().value_or(0));
}

/// Takes those of a page of `user.chats` in which that user comes first, so that each chat is exported once.
void export_direct_chats_in(ExportJob& job, const std::string& user, const Json& page) {
  std::vector<std::pair<ChatAddress, Json>> chats;
  std::vector<std::string> queries;
  for (const Json& entry : page["chats"].items()) {
    const ChatAddress chat{user, std::string(entry["chat"].string())};
    if (!chat.chat.starts_with("user:") || chat.id() < user || entry["lastSeq"].integer() == 0U) continue;
    chats.emplace_back(chat, entry);
    ObjectWriter query("chats");
    queries.push_back(
        query.string("as", chat.id()).string("chat", chat.name_for(chat.id())).flag("unlisted", true).take());
  }
  const std::vector<Json> answers = job.ask_all(queries);
  for (std::size_t index = 0; index < chats.size(); ++index) {
    const std::span<const Json> found = answers[index]["chats"].items();
    if (!found.empty()) export_direct_chat(job, chats[index].first, chats[index].second, found.front());
  }
}

void export_direct_chats(ExportJob& job) {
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
      const auto take = [&](const Json& chats) { export_direct_chats_in(job, user, chats); };
      job.for_each_page(query_of_chats(users[index]), take, first_pages[index]);
    }
  });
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
