#include "cli/chat/slash.hpp"

#include <fmt/core.h>

#include <array>

#include "cli/chat/mentions.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

constexpr std::size_t most_completed_chats = 100;

auto command_sections() {
  return std::array{reading_commands(), message_commands(), file_commands(), people_commands(), community_commands()};
}

std::vector<std::string> command_names() {
  std::vector<std::string> names{"/help", "/quit"};
  for (const auto section : command_sections()) {
    for (const SlashCommand& command : section) names.emplace_back(command.name);
  }
  return names;
}

const SlashCommand& find_slash_command(std::string_view name) {
  for (const auto section : command_sections()) {
    for (const SlashCommand& command : section) {
      if (command.name == name) return command;
    }
  }
  throw std::invalid_argument(fmt::format("unknown command {}{}; see /help, or type // to send a slash", mention(name),
                                          suggestion(name, command_names())));
}

void print_slash_help(Console& console) {
  const auto row = [&](std::string_view name, std::string_view usage, std::string_view help) {
    console.print(Tone::plain, fmt::format("  {:<28} {}", fmt::format("{} {}", name, usage), help));
  };
  console.print(Tone::note,
                "* any other line is sent to the open chat, and @USER in it is a mention; SEQ is a message's #number");
  for (const auto section : command_sections()) {
    for (const SlashCommand& command : section) row(command.name, command.usage, command.help);
  }
  row("/quit", "", "Leave; so do Ctrl-D and Ctrl-C");
}

void run_slash_command(Session& session, std::string_view name, Words words) {
  const SlashCommand& command = find_slash_command(name);
  // A script's command must see what its earlier lines did, as a person's does.
  if (!session.console().interactive()) {
    session.catch_up();
    session.refresh();
  }
  try {
    command.run(session, words);
  } catch (const WrongWords&) {
    session.refuse(fmt::format("usage: {} {}", command.name, command.usage));
  }
}

}  // namespace

const std::string& require_open_chat(const Session& session) {
  if (session.open_chat().empty()) throw std::invalid_argument("no chat is open: /open USER, or see /chats");
  return session.open_chat();
}

const std::string& require_open_group(const Session& session) {
  const std::string& chat = require_open_chat(session);
  if (!chat.starts_with("group:")) throw std::invalid_argument("this works in groups only: /create makes one");
  return chat;
}

const std::string& require_writable_chat(Session& session) {
  const std::string& chat = require_open_chat(session);
  // The line before this one may have let the user write.
  if (!session.why_read_only().empty()) session.catch_up();
  if (const std::string reason = session.why_read_only(); !reason.empty()) throw std::invalid_argument(reason);
  return chat;
}

std::vector<std::string> typed_mentions(const Session& session, std::string_view line) {
  if (line.find('@') == std::string_view::npos) return {};
  return mentions_in(line, session.client().members(session.open_chat()).value());
}

void send_typed(Session& session, Draft draft) {
  const std::string& chat = require_writable_chat(session);
  draft.mentions = typed_mentions(session, draft.text);
  session.client().send(chat, draft).value();
}

std::string resolve_chat(const Session& session, const std::string& name) {
  if (name.starts_with("user:") || name.starts_with("group:")) return name;
  for (const char* prefix : {"user:", "group:", "group:~"}) {
    if (session.client().find_chat(prefix + name).value()) return prefix + name;
  }
  return (name.starts_with('~') ? "group:" : "user:") + name;
}

bool handle_line(Session& session, std::string_view line) {
  try {
    if (line.starts_with('/') && !line.starts_with("//")) {
      if (session.console().interactive()) session.console().print(Tone::note, fmt::format("> {}", line));
      const std::string_view name = take_until(line, ' ');
      if (name == "/quit") return false;
      if (name == "/help") {
        print_slash_help(session.console());
      } else {
        run_slash_command(session, name, Words(line));
      }
    } else if (!trim(line).empty()) {
      send_typed(session, {.text = std::string(line.substr(line.starts_with('/') ? 1 : 0))});
    }
  } catch (const std::invalid_argument& error) {
    session.refuse(error.what());
  } catch (const Exception& error) {
    session.refuse(error.what());
  }
  return true;
}

std::vector<std::string> completions(const Session& session, std::string_view before, std::string_view word) {
  std::vector<std::string> words;
  if (word.starts_with('@')) {
    for (const Member& member : session.client().members(session.open_chat()).value()) {
      words.push_back(member.user.find(' ') == std::string::npos ? "@" + member.user : "@\"" + member.user + "\"");
    }
  } else if (before.empty()) {
    return command_names();
  } else if (before.starts_with("/open ") || before.starts_with("/read ") || before.ends_with("mute ")) {
    for (const Chat& chat : session.client().chats(most_completed_chats).value()) words.push_back(chat.chat);
  } else if (before.starts_with('/') && !session.open_chat().empty()) {
    for (const Member& member : session.client().members(session.open_chat()).value()) words.push_back(member.user);
  }
  std::erase_if(words, [](const std::string& choice) { return printable(choice) != choice; });
  return words;
}

}  // namespace bida::cli
