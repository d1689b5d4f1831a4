#include <fmt/format.h>

#include <set>

#include "cli/archive/history_import.hpp"
#include "cli/archive/importer.hpp"

namespace bida::cli::archive {
namespace {

constexpr std::uint64_t members_at_once = 1000;

class ChatImport {
 public:
  ChatImport(ImportJob& job, Writer& writer, SpooledChat chat)
      : job_(job), writer_(writer), chat_(std::move(chat)), history_(job, writer, chat_) {}

  void run() {
    const bool is_group = chat_.address.is_group();
    if (is_group && !chat_.lists_members && job_.makes_authors_members) find_implied_members();
    if (is_group && !create_group()) return;
    if (!history_.run()) return;
    if (was_there_ && history_.is_empty() && !check_unused()) return;

    // Pins come before the members' `firstSeq`, which may hide them from the user who pins in a direct chat. `writers`
    // comes before the members too, so that readers never hear of each other.
    for (const HistoryImport::Pin& pin : history_.pins()) {
      add("pin", about_chat().integer("seq", pin.seq).integer("sentAt", pin.at).boolean("on", true), pin.place);
    }
    if (!chat_.details.empty()) add("group.update", about_chat().fields(chat_.details), chat_.place);
    import_members();
    if (!chat_.owner.empty()) add("group.update", about_chat().string("owner", chat_.owner), chat_.place);
    if (chat_.keep_ms != 0) add("keep", about_chat().integer("forMs", chat_.keep_ms), chat_.place);
    flush();
  }

 private:
  [[nodiscard]] ObjectWriter about_chat() const {
    ObjectWriter fields;
    fields.string("chat", chat_.address.chat);
    return fields;
  }

  void add(std::string_view type, const ObjectWriter& fields, Place place) {
    writes_.push_back({type, chat_.address.as, std::string(fields.view_fields()), place});
  }

  void flush() {
    writer_.apply_all(writes_);
    writes_.clear();
  }

  Answer newest_message() {
    return writer_.query(ObjectWriter("history").string("chat", chat_.address.chat).integer("limit", 1).take());
  }

  /// A group's authors become its members only if the group did not exist when an import first met just these authors.
  /// The server remembers that, as its answer to an import of nothing. So a run that was cut off is completed, and no
  /// other input lets an author into a group that is there.
  void find_implied_members() {
    std::set<std::string> authors;
    Spool::Messages messages(job_.spool, chat_.address);
    for (SpooledMessage message; messages.next(message);) {
      if (!message.system) authors.insert(message.from);
    }
    if (authors.empty()) return;
    Write probe{"import", "", about_chat().json("messages", "[]").take_fields()};
    probe.identity = fmt::format("{} by {}", probe.fields, fmt::join(authors, "\t"));
    if (writer_.first_answer(probe).code() != "not_found") {
      ++job_.groups_closed_to_authors;
    } else if (!job_.gaps.has_unread_line()) {
      implied_members_ = std::move(authors);
    }
  }

  /// It has no members yet, so nobody hears of its messages one batch at a time.
  bool create_group() {
    ObjectWriter fields;
    fields.string("group", chat_.address.id())
        .json("members", "[]")
        .string("history", chat_.all_history ? "all" : "joined");
    const Answer answer = writer_.apply({"group.create", "", fields.take_fields()});
    was_there_ = answer.code() == "exists";
    if (!answer.is_ok() && !was_there_) {
      writer_.report_refusal(chat_.place, answer);
      return false;
    }
    if (answer.is_duplicate() && newest_message().code() == "not_found") {
      writer_.report_deleted(chat_);
      return false;
    }
    return true;
  }

  /// The server imports no message into a group that is in use. This keeps members out of such a group as well.
  bool check_unused() {
    if (newest_message().frame["messages"].items().empty()) return true;
    job_.refusals.refuse(chat_.place, "the server has another " + chat_.address.chat + ", which has messages");
    return false;
  }

  void import_members() {
    // Whoever else has made the group has chosen its members.
    if (was_there_ && !implied_members_.empty()) {
      ++job_.groups_closed_to_authors;
      implied_members_.clear();
    }
    for (const std::string& user : implied_members_) job_.spool.add_member(chat_.address, {user, chat_.place});
    std::string after;
    while (true) {
      const std::vector<SpooledMember> members = job_.spool.members_after(chat_.address, after, members_at_once);
      if (members.empty()) return;
      if (chat_.address.is_group()) add_to_group(members);
      for (const SpooledMember& member : members) add_settings(member);
      add_first_seqs(members);
      if (members.size() < members_at_once) return;
      flush();
      after = members.back().user;
    }
  }

  void add_to_group(const std::vector<SpooledMember>& members) {
    std::vector<std::string> users;
    users.reserve(members.size());
    for (const SpooledMember& member : members) users.push_back(member.user);
    add("group.add", about_chat().strings("members", users), members.front().place);
  }

  void add_settings(const SpooledMember& member) {
    if (member.moderator) {
      add("group.role", about_chat().string("user", member.user).string("role", "moderator"), member.place);
    }
    if (!member.muted) return;
    ObjectWriter mute;
    mute.string("chat", chat_.address.name_for(member.user)).boolean("on", true);
    writes_.push_back({"mute", member.user, mute.take_fields(), member.place});
  }

  void add_first_seqs(const std::vector<SpooledMember>& members) {
    if (history_.is_empty()) return;
    const bool joiners_see_all = !chat_.address.is_group() || (chat_.all_history && !was_there_);
    ArrayWriter list;
    for (const SpooledMember& member : members) {
      if (joiners_see_all && member.first_seq == 1) continue;
      // The server would lower it too, but then a run with more messages would repeat this request, and not raise it.
      const std::uint64_t first_seq = member.first_seq == 1 ? 1 : std::min(member.first_seq, history_.last_seq() + 1);
      list.add(ObjectWriter().string("user", member.user).integer("firstSeq", first_seq).take());
    }
    if (list.count() > 0)
      add("import", about_chat().json("messages", "[]").json("members", list.take()), members.front().place);
  }

  ImportJob& job_;
  Writer& writer_;
  SpooledChat chat_;
  HistoryImport history_;
  bool was_there_ = false;  ///< The group was made by something other than this import.
  std::set<std::string> implied_members_;
  std::vector<Write> writes_;
};

}  // namespace

void import_chat(ImportJob& job, Writer& writer, const SpooledChat& chat) {
  ChatImport(job, writer, chat).run();
}

}  // namespace bida::cli::archive
