#include <fmt/core.h>

#include <array>

#include "cli/chat/mentions.hpp"
#include "cli/chat/slash.hpp"
#include "cli/chat/wording.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

void send_reply(Session& session, Words& words) {
  const std::uint64_t seq = words.number();
  send_typed(session, {.text = words.text(), .reply_to = seq});
}

void send_data(Session& session, Words& words) {
  send_typed(session, {.data = words.text()});
}

void send_notice(Session& session, Words& words) {
  send_typed(session, {.text = words.text(), .system = true});
}

// Apps write a mention with the user's name, which must not be taken for an id.
std::vector<std::string> edited_mentions(Session& session, const Message& current, const std::string& text) {
  session.names().load(current.mentions);
  std::vector<PresentMention> present;
  present.reserve(current.mentions.size());
  for (const std::string& user : current.mentions) {
    present.push_back({user, session.client().profile(user).value().value_or(Profile{}).name});
  }
  return mentions_in(text, session.client().members(session.open_chat()).value(), present);
}

void edit_message(Session& session, Words& words) {
  const std::string& chat = require_writable_chat(session);
  const std::uint64_t seq = words.number();
  const std::string text = words.text();
  const std::optional<Message> current = session.transcript().find_message(chat, seq);
  if (!current && session.client().connection().phase != Connection::Phase::online) {
    throw std::invalid_argument(fmt::format("this device does not hold #{}, so it cannot be edited offline", seq));
  }
  // An edit replaces the data too, and there is no way to type it again here.
  const Content content{.text = text,
                        .data = current ? current->data : "",
                        .mentions = edited_mentions(session, current.value_or(Message{}), text)};
  session.client().edit(chat, seq, content, current ? current->rev : 0).value();
}

void recall_message(Session& session, Words& words) {
  const std::uint64_t seq = words.number();
  words.end();
  session.client().recall(require_open_chat(session), seq).value();
}

// No event follows a report, so it is acknowledged here. A refusal shows like any other.
void report_message(Session& session, Words& words) {
  const std::uint64_t seq = words.number();
  session.client().report(require_open_chat(session), seq, words.empty() ? "" : words.text()).value();
  session.console().print(Tone::note, fmt::format("* reporting #{} to the staff; nobody in the chat is told", seq));
}

template <bool On>
void set_reaction(Session& session, Words& words) {
  const std::uint64_t seq = words.number();
  session.client().react(require_open_chat(session), seq, words.only_word(), On).value();
}

void signal_typing(Session& session, Words& words) {
  const bool off = words.accept("off");
  words.end();
  session.client().typing(require_open_chat(session), !off);
}

void submit_request(Session& session, Words& words) {
  session.client().submit(words.text()).value();
}

void show_outbox(Session& session, Words& words) {
  words.end();
  const OutboxSize size = session.client().outbox();
  session.console().print(Tone::plain,
                          fmt::format("{} waiting, {} failed", counted(size.waiting, "request"), size.failed));
  std::size_t number = 0;
  for (const Failure& failure : session.client().failures().value()) {
    session.console().print(Tone::plain, fmt::format("{}. {}", ++number, failure_text(failure)));
    session.transcript().show_conflict(failure);
  }
}

// The failed requests that the words choose: the newest, all, or one by its number in /outbox.
std::vector<Failure> chosen_failures(const Session& session, Words& words) {
  std::vector<Failure> failures = session.client().failures().value();
  const bool all = words.accept("all");
  const std::size_t number = all || words.empty() ? failures.size() : words.number();
  words.end();
  if (number > failures.size()) throw std::invalid_argument("/outbox lists no such failed request");
  if (all || failures.empty()) return failures;
  return {failures[number - 1]};
}

// Trying a request that still waits makes the client connect at once.
bool retry_waiting(Session& session) {
  if (session.open_chat().empty()) return false;
  for (const Message& message : session.client().messages(session.open_chat()).value()) {
    if (message.seq == 0 && session.client().retry(message.id)) return true;
  }
  return false;
}

void retry_requests(Session& session, Words& words) {
  const std::vector<Failure> failures = chosen_failures(session, words);
  for (const Failure& failure : failures) session.client().retry(failure.id).value();
  session.console().print(Tone::note,
                          !failures.empty() || retry_waiting(session) ? "* trying again" : "* nothing to retry");
}

void discard_requests(Session& session, Words& words) {
  const std::vector<Failure> failures = chosen_failures(session, words);
  for (const Failure& failure : failures) session.client().discard(failure.id).value();
  session.console().print(Tone::note, "* discarded " + counted(failures.size(), "failed request"));
}

constexpr auto message_table = std::to_array<SlashCommand>({
    {"/reply", "SEQ TEXT", "Answer a message", send_reply},
    {"/edit", "SEQ TEXT", "Replace the text of your message", edit_message},
    {"/recall", "SEQ", "Take a message back from everyone", recall_message},
    {"/react", "SEQ EMOJI", "Add a reaction", set_reaction<true>},
    {"/unreact", "SEQ EMOJI", "Remove your reaction", set_reaction<false>},
    {"/report", "SEQ [REASON]", "Report a message to the staff", report_message},
    {"/data", "JSON", "Send a JSON object", send_data},
    {"/notice", "TEXT", "Send a system notice (admin)", send_notice},
    {"/typing", "[off]", "Say that you are typing (for scripts)", signal_typing},
    {"/request", "JSON", "Make any write of the protocol", submit_request},
    {"/outbox", "", "Show what is waiting or has failed", show_outbox},
    {"/retry", "[NUMBER|all]", "Try a failed or waiting request again", retry_requests},
    {"/discard", "[NUMBER|all]", "Forget a failed request", discard_requests},
});

}  // namespace

std::span<const SlashCommand> message_commands() {
  return message_table;
}

}  // namespace bida::cli
