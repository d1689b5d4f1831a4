#include <fmt/core.h>

#include <array>

#include "cli/chat/slash.hpp"

namespace bida::cli {
namespace {

void set_name(Session& session, Words& words) {
  Client& client = session.client();
  const bool only_shows = words.empty();
  const bool removes = words.accept("--remove");
  if (removes) words.end();
  session.names().load({client.user()});
  if (only_shows) return session.console().print(Tone::note, "* you are " + session.names().with_id(client.user()));

  const std::optional<Rights> rights = client.rights().value();
  if (rights && !rights->can_set_profile) {
    throw std::invalid_argument(
        "on this server only the app sets names; `bida serve --user-profiles` lets users do so");
  }
  // The whole profile is replaced, and there is no way to type the rest of it again here.
  const std::optional<Profile> current = client.profile(client.user()).value();
  if (!current) throw std::invalid_argument("this device does not hold your profile, so it cannot be changed offline");
  client.set_profile({.name = removes ? "" : words.text(), .avatar = current->avatar, .data = current->data}).value();
}

template <bool On>
void set_pinned(Session& session, Words& words) {
  const std::uint64_t seq = words.number();
  words.end();
  session.client().pin(require_open_chat(session), seq, On).value();
}

void list_pins(Session& session, Words& words) {
  words.end();
  require_open_chat(session);
  session.catch_up();
  session.transcript().show_pins();
}

void list_mentions(Session& session, Words& words) {
  words.end();
  session.catch_up();
  session.transcript().show_mentions();
}

template <Role NewRole>
void give_role(Session& session, Words& words) {
  session.client().set_role(require_open_group(session), words.only_word(), NewRole).value();
}

void choose_writers(Session& session, Words& words) {
  const std::string word = words.only_word();
  for (const Writers writers : {Writers::all, Writers::moderators, Writers::none}) {
    if (word != to_string(writers)) continue;
    session.client().update_group(require_open_group(session), {.writers = writers}).value();
    return;
  }
  throw WrongWords();
}

// It takes a word, since a bare /clear empties only the screen in many programs, and this cannot be undone.
void clear_chat(Session& session, Words& words) {
  const std::uint64_t seq = words.accept("all") ? 0 : words.number();
  words.end();
  session.client().clear(require_open_chat(session), seq).value();
}

constexpr auto community_table = std::to_array<SlashCommand>({
    {"/name", "[NAME|--remove]", "Show or set your name", set_name},
    {"/mentions", "", "Show the unread messages that mention you", list_mentions},
    {"/pins", "", "Show the open chat's pinned messages", list_pins},
    {"/pin", "SEQ", "Pin a message (in a group: moderator)", set_pinned<true>},
    {"/unpin", "SEQ", "Undo /pin", set_pinned<false>},
    {"/promote", "USER", "Make a member a moderator (owner)", give_role<Role::moderator>},
    {"/demote", "USER", "Undo /promote (owner)", give_role<Role::member>},
    {"/writers", "all|moderators|none", "Choose who may write (owner)", choose_writers},
    {"/clear", "SEQ|all", "Hide messages up to SEQ from you, for good", clear_chat},
});

}  // namespace

std::span<const SlashCommand> community_commands() {
  return community_table;
}

}  // namespace bida::cli
