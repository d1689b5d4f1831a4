#include <fmt/core.h>

#include <array>

#include "cli/chat/slash.hpp"
#include "cli/chat/wording.hpp"

namespace bida::cli {
namespace {

std::vector<std::string> some_users(Words& words) {
  if (words.empty()) throw WrongWords();
  return words.words();
}

void create_group(Session& session, Words& words) {
  constexpr std::string_view group_prefix = "group:";
  NewGroup group{.full_history = words.accept("--history")};
  group.group = words.word();
  if (group.group.starts_with('-')) throw WrongWords();
  if (group.group.starts_with(group_prefix)) group.group.erase(0, group_prefix.size());
  group.members = words.words();
  // The server keeps the ids without a '~' for the app's back end, and does not make an admin a member by itself.
  if (!session.admin() && !group.group.starts_with('~')) group.group.insert(0, "~");
  if (session.admin()) {
    group.owner = session.client().user();
    group.members.push_back(group.owner);
  }

  const std::string id = session.client().create_group(group).value();
  if (session.catch_up() && !session.client().wait_for(id, session.patience())) return;
  session.open(std::string(group_prefix) + group.group);
}

void add_users(Session& session, Words& words) {
  session.client().add_members(require_open_group(session), some_users(words)).value();
}

void remove_users(Session& session, Words& words) {
  session.client().remove_members(require_open_group(session), some_users(words)).value();
}

void leave_group(Session& session, Words& words) {
  words.end();
  session.client().leave(require_open_group(session)).value();
  session.close();
}

void rename_group(Session& session, Words& words) {
  session.client().update_group(require_open_group(session), {.name = words.text()}).value();
}

void set_group_data(Session& session, Words& words) {
  session.client().update_group(require_open_group(session), {.data = words.text()}).value();
}

void set_group_owner(Session& session, Words& words) {
  session.client().update_group(require_open_group(session), {.owner = words.only_word()}).value();
}

void list_members(Session& session, Words& words) {
  words.end();
  const std::string& chat = require_open_chat(session);
  session.catch_up();
  const Chat entry = session.transcript().entry().value_or(Chat{});
  const std::vector<Member> members = session.client().members(chat).value();
  if (members.empty()) session.console().print(Tone::note, "* no members are known");
  std::vector<std::string> users;
  users.reserve(members.size());
  for (const Member& member : members) users.push_back(member.user);
  session.names().load(users);
  for (const Member& member : members) {
    std::string row = session.names().with_id(member.user) + (member.user == entry.owner ? " (owner)" : "");
    if (member.role == Role::moderator) row += " (moderator)";
    if (const std::optional<bool> online = session.is_online(member.user)) row += *online ? " · online" : " · offline";
    if (member.delivered_seq > 0) row += fmt::format(" · delivered #{}", member.delivered_seq);
    if (member.read_seq > 0) row += fmt::format(" · read #{}", member.read_seq);
    session.console().print(Tone::plain, row);
  }
  if (entry.member_count <= members.size()) return;
  session.console().print(Tone::note, fmt::format("* and {} more", entry.member_count - members.size()));
}

void watch_users(Session& session, Words& words) {
  session.watch(words.words());
}

template <bool On>
void set_blocked(Session& session, Words& words) {
  session.client().block(words.only_word(), On).value();
}

void list_blocks(Session& session, Words& words) {
  words.end();
  session.catch_up();
  const std::vector<std::string> users = session.client().blocks().value();
  if (users.empty()) session.console().print(Tone::note, "* nobody is blocked");
  for (const std::string& user : users) session.console().print(Tone::plain, user);
}

// These requests leave no event in the admin's own inbox. A refusal is reported like any other.
void confirm_when_stored(Session& session, const std::string& id, const std::string& done) {
  if (!session.catch_up()) {
    session.console().print(Tone::note, "* queued until the server is back");
  } else if (session.client().wait_for(id, session.patience())) {
    session.console().print(Tone::note, "* " + done);
  }
}

template <bool On>
void set_banned(Session& session, Words& words) {
  const std::string user = words.only_word();
  confirm_when_stored(session, session.client().ban_user(user, On).value(),
                      user + (On ? " is banned" : " is no longer banned"));
}

void delete_user(Session& session, Words& words) {
  const std::string user = words.word();
  if (!words.accept("forever")) {
    throw std::invalid_argument("this erases all of that user's messages and cannot be undone: add the word 'forever'");
  }
  words.end();
  confirm_when_stored(session, session.client().delete_user(user).value(), user + " is deleted");
}

constexpr auto people_table = std::to_array<SlashCommand>({
    {"/create", "[--history] GROUP [USER...]", "Make a group (--history: joiners see all)", create_group},
    {"/members", "", "List the open chat's members and receipts", list_members},
    {"/add", "USER...", "Add members (owner, moderator)", add_users},
    {"/remove", "USER...", "Remove members (owner, moderator)", remove_users},
    {"/leave", "", "Leave the open group", leave_group},
    {"/rename", "NAME", "Name the group (owner)", rename_group},
    {"/groupdata", "JSON", "Set the group's data (owner)", set_group_data},
    {"/owner", "USER", "Hand the group over (owner)", set_group_owner},
    {"/watch", "[USER...]", "Say when these users come and go", watch_users},
    {"/block", "USER", "Refuse a user's direct messages", set_blocked<true>},
    {"/unblock", "USER", "Undo /block", set_blocked<false>},
    {"/blocks", "", "List the users that you block", list_blocks},
    {"/ban", "USER", "Shut a user out of the server (admin)", set_banned<true>},
    {"/unban", "USER", "Undo /ban (admin)", set_banned<false>},
    {"/delete", "USER forever", "Erase a user and their messages (admin)", delete_user},
});

}  // namespace

std::span<const SlashCommand> people_commands() {
  return people_table;
}

}  // namespace bida::cli
