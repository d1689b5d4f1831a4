// The export for one user: all that they have written, and of everything else only what they can see.

#include <fmt/format.h>

#include "cli/archive/export_job.hpp"
#include "cli/archive/times.hpp"

namespace bida::cli::archive {
namespace {

class UserExport {
 public:
  UserExport(ExportJob& job, std::string user) : job_(job), user_(std::move(user)) {}

  void run() {
    const Json listed = find_user();
    job_.write_header(user_);
    job_.write_user(listed, job_.ask(ObjectWriter("blocks").string("as", user_).take()));
    job_.for_each_page(ObjectWriter("user.chats").string("user", user_), [&](const Json& page) {
      for (const Json& entry : page["chats"].items()) export_chat(entry);
    });
    job_.for_each_page(ObjectWriter("reports"), [&](const Json& page) {
      for (const Json& report : page["reports"].items()) {
        if (report["by"].string() == user_) export_report(report);
      }
    });
  }

 private:
  Json find_user() {
    // An id comes before all others that start with it.
    Json answer;
    do {
      ObjectWriter query("users");
      answer = job_.ask(query.string("prefix", user_).integer("limit", 1).json("page", answer["next"].dump()).take());
    } while (answer["users"].items().empty() && !answer["next"].is_null());
    const std::span<const Json> found = answer["users"].items();
    if (found.empty() || found.front()["user"].string() != user_ || found.front()["deleting"].boolean()) {
      throw std::runtime_error(fmt::format("the server has no user '{}'", user_));
    }
    return found.front();
  }

  void export_chat(const Json& entry) {
    const std::string name(entry["chat"].string());
    const ChatAddress chat{name.starts_with("user:") ? user_ : "", name};
    job_.out().write_line(chat_line(chat, entry));
    const std::uint64_t first_seq = entry["firstSeq"].integer().value_or(UINT64_MAX);
    job_.for_each_message_page(chat, entry["lastSeq"].integer().value_or(0), [&](std::span<const Json> page) {
      for (const Json& message : page) {
        if (message["seq"].integer() >= first_seq) {
          job_.write_message(chat, message, message["reactions"]);
        } else {
          export_own_part(chat, message);
        }
      }
    });
    ++job_.counts().chats;
  }

  std::string chat_line(const ChatAddress& chat, const Json& entry) {
    ObjectWriter line(chat.is_group() ? "group" : "direct");
    if (chat.is_group()) line.string("group", chat.id());
    // The group may have got another name since, which they could not see.
    if (entry["left"].boolean()) return line.flag("left", true).take();

    ArrayWriter members;
    ObjectWriter member;
    copy_fields(member.string("user", user_), entry, {"firstSeq", "muted"});
    members.add(member.take());
    if (chat.is_group()) {
      const Json seen =
          job_.ask(ObjectWriter("chats").string("as", user_).string("chat", chat.chat).flag("unlisted", true).take());
      for (const Json& group : seen["chats"].items()) {
        copy_fields(line, group, {"name", "data", "owner", "writers", "moderators", "history"});
      }
    } else if (chat.id() != user_) {
      members.add(member.string("user", chat.id()).take());
    }
    copy_fields(line, entry, {"pins", "keepMs"});
    return line.json("members", members.take()).take();
  }

  /// Of a message that the user cannot see now, they get only what they have made themselves.
  void export_own_part(const ChatAddress& chat, const Json& message) {
    if (message["from"].string() == user_) job_.write_message(chat, message, Json());
    for (const Json& users : message["reactions"].items()) {
      const auto is_own = [&](const Json& user) { return user.string() == user_; };
      if (!std::ranges::any_of(users.items(), is_own)) continue;
      ObjectWriter line("reaction");
      copy_fields(line.string("chat", chat.chat), message, {"seq"});
      job_.out().write_line(line.string("from", user_).string("emoji", users.key()).take());
    }
  }

  /// The copy of the message is for staff alone.
  void export_report(const Json& report) {
    ObjectWriter line("report");
    copy_fields(line, report, {"chat"});
    copy_fields(line, report["message"], {"seq"});
    copy_fields(line.string("at", iso_text(report["at"].integer().value_or(0))), report, {"reason"});
    job_.out().write_line(line.take());
  }

  ExportJob& job_;
  std::string user_;
};

}  // namespace

void export_user(ExportJob& job, const std::string& user) {
  UserExport(job, user).run();
}

}  // namespace bida::cli::archive
