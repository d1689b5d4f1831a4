#include "cli/help.hpp"

#include <fmt/core.h>

#include <utility>

#include "cli/text.hpp"

namespace bida::cli {
namespace {

constexpr std::size_t help_columns = 80;
constexpr std::size_t help_indent_columns = 26;

constexpr std::string_view program_epilogue = R"(
'bida COMMAND --help' describes a command, and 'bida --version' prints the version.

Exit status:
  0  success            3  the server does not accept the token
  1  failure            4  some input was refused; the rest was stored
  2  a mistyped flag    5  stopped with requests still in the outbox
)";

constexpr std::string_view settings_note = R"(
Each flag is also an environment variable (--some-flag is BIDA_SOME_FLAG) and a
key in the config file. The flag beats the variable, which beats the file.
)";

std::string help_row(const std::string& term, std::string_view description) {
  std::string done;
  std::string line = "  " + term + " ";
  while (!description.empty()) {
    const std::string_view word = take_until(description, ' ');
    if (line.size() + 1 + word.size() > help_columns) done += std::exchange(line, "") + "\n";
    line = fmt::format("{:<{}} {}", line, help_indent_columns - 1, word);
  }
  return done + line + "\n";
}

}  // namespace

std::string program_help(const Commands& commands) {
  std::string text = "Bida, a self-hosted chat server\n\nUsage: bida COMMAND [FLAGS]\n\nCommands:\n";
  for (const auto& command : commands) {
    text += fmt::format("  {:<9} {}\n", command->about().name, command->about().summary);
  }
  return text.append(program_epilogue);
}

std::string command_help(const Command::About& about, const Flags& flags) {
  std::string usage;
  std::string positionals;
  std::string named;
  for (const Flag& flag : flags.all()) {
    const std::string help = flag.help + (flag.shown_default.empty() ? "" : " (default: " + flag.shown_default + ")");
    if (flag.kind == Flag::Kind::positional) {
      usage += flag.required ? " " + flag.name : " [" + flag.name + "]";
      positionals += help_row(flag.name, help);
    } else {
      named += help_row(std::string(trim("--" + flag.name + " " + flag.value_name)), help);
    }
  }
  std::string text = fmt::format("{}\n\nUsage: bida {}{} [FLAGS]\n", about.summary, about.name, usage);
  if (!positionals.empty()) text += "\nArguments:\n" + positionals;
  text += "\nFlags:\n" + named + help_row("-h, --help", "Print this help");
  text += settings_note;
  if (!about.epilogue.empty()) text += fmt::format("\n{}\n", trim(about.epilogue));
  return text;
}

}  // namespace bida::cli
