#include <fmt/core.h>

#include <array>

#include "cli/chat/slash.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

constexpr std::size_t usual_count = 20;
constexpr std::size_t highest_count = 1000;

std::size_t optional_count(Words& words) {
  const std::size_t count = words.empty() ? usual_count : words.number();
  words.end();
  if (count > highest_count) throw std::invalid_argument(fmt::format("at most {} at a time", highest_count));
  return count;
}

std::string optional_chat(const Session& session, Words& words) {
  return words.empty() ? require_open_chat(session) : resolve_chat(session, words.only_word());
}

void open_named_chat(Session& session, Words& words) {
  session.open(resolve_chat(session, words.only_word()));
}

void close_open_chat(Session& session, Words& words) {
  words.end();
  session.close();
}

void list_chats(Session& session, Words& words) {
  const std::size_t count = optional_count(words);
  session.catch_up();
  session.transcript().show_chats(count);
}

void show_current_view(Session& session, Words& words) {
  const std::size_t count = optional_count(words);
  require_open_chat(session);
  session.catch_up();
  session.transcript().show_view(count);
}

void show_history(Session& session, Words& words) {
  const std::size_t count = optional_count(words);
  require_open_chat(session);
  session.transcript().show_older(count);
}

// The text is taken as it was typed, since its quotes are for the server.
SearchQuery typed_search(const Session& session, Words& words) {
  const std::string text = words.text();
  std::string_view rest = text;
  if (take_until(rest, ' ') != "--here") return {.text = text, .limit = usual_count};
  return {.text = Words(rest).text(), .chat = require_open_chat(session), .limit = usual_count};
}

void search_messages(Session& session, Words& words) {
  const std::optional<SearchQuery> query =
      words.empty() ? session.transcript().rest_of_search() : typed_search(session, words);
  if (!query) throw WrongWords();
  if (!session.catch_up()) throw std::invalid_argument("searching needs the server, which cannot be reached now");
  session.transcript().show_search(*query);
}

void show_unread(Session& session, Words& words) {
  words.end();
  session.catch_up();
  session.console().print(Tone::plain, counted(session.client().unread().value(), "unread message"));
}

void mark_chat_read(Session& session, Words& words) {
  session.client().mark_read(optional_chat(session, words)).value();
}

template <bool On>
void set_muted(Session& session, Words& words) {
  session.client().mute(optional_chat(session, words), On).value();
}

void ask_query(Session& session, Words& words) {
  session.console().print(Tone::plain, session.client().query(words.text(), session.patience()).value());
}

constexpr auto reading_table = std::to_array<SlashCommand>({
    {"/open", "CHAT", "Talk in a chat: bob, user:bob or group:team", open_named_chat},
    {"/close", "", "Stop showing the open chat", close_open_chat},
    {"/chats", "[COUNT]", "List your chats, with unread counts", list_chats},
    {"/view", "[COUNT]", "Show the open chat as it stands now", show_current_view},
    {"/history", "[COUNT]", "Show older messages; again for more", show_history},
    {"/search", "[--here] TEXT", "Find messages in all chats or this; alone for more", search_messages},
    {"/unread", "", "Count unread messages, muted chats aside", show_unread},
    {"/read", "[CHAT]", "Mark a chat as read without opening it", mark_chat_read},
    {"/mute", "[CHAT]", "Keep a chat quiet while it is not open", set_muted<true>},
    {"/unmute", "[CHAT]", "Undo /mute", set_muted<false>},
    {"/query", "JSON", "Ask any query of the protocol", ask_query},
});

}  // namespace

std::span<const SlashCommand> reading_commands() {
  return reading_table;
}

}  // namespace bida::cli
