#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "cli/chat/session.hpp"

namespace bida::cli {

/// Thrown when what follows a command's name does not fit its usage, which the user is then shown.
class WrongWords : public std::invalid_argument {
 public:
  WrongWords() : std::invalid_argument("the words do not fit the command") {}
};

/// What follows a command's name, taken from the left. Each call throws WrongWords when it finds nothing that fits.
class Words {
 public:
  explicit Words(std::string_view text);

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  /// One word, or several in double quotes.
  std::string word();
  /// Takes the next word if it is this one.
  bool accept(std::string_view expected);
  /// 1 or more, with or without a '#'.
  std::uint64_t number();
  /// The last word.
  std::string only_word();
  /// All that are left; there may be none.
  std::vector<std::string> words();
  /// All that is left, as it was typed.
  std::string text();
  void end() const;

 private:
  std::string_view rest_;
};

struct SlashCommand {
  std::string_view name;
  std::string_view usage;
  std::string_view help;
  /// Throws to tell the user that it was not done.
  void (*run)(Session& session, Words& words);
};

/// Each is a section of /help, in a file of its own.
std::span<const SlashCommand> reading_commands();
std::span<const SlashCommand> message_commands();
std::span<const SlashCommand> file_commands();
std::span<const SlashCommand> people_commands();
std::span<const SlashCommand> community_commands();

/// The open chat. Throws when there is none.
const std::string& require_open_chat(const Session& session);
/// The same, and it throws unless that is a group.
const std::string& require_open_group(const Session& session);
/// The same, and it throws with the reason if this user may only read there.
const std::string& require_writable_chat(Session& session);

/// The users whom a line that is typed in the open chat mentions.
std::vector<std::string> typed_mentions(const Session& session, std::string_view line);
/// Sends a draft to the open chat, with the mentions that its text has.
void send_typed(Session& session, Draft draft);

/// The chat that a person means by `name`: "bob" is user:bob, and "team" is group:~team if they are in that group.
std::string resolve_chat(const Session& session, const std::string& name);

/// Sends a line of text, or runs it if it is a command. Returns false for /quit.
bool handle_line(Session& session, std::string_view line);

/// The words that may come after `before`, where `word` has been typed.
std::vector<std::string> completions(const Session& session, std::string_view before, std::string_view word);

}  // namespace bida::cli
