#include "cli/help.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cli/text.hpp"

namespace bida::cli {
namespace {

constexpr std::size_t help_columns = 80;
constexpr std::size_t help_indent_columns = 26;

constexpr std::string_view program_epilogue = R"(
'bida COMMAND --help' describes a command. 'bida --version' prints the version.

Exit status:
  0  success            3  the server does not accept the token
  1  failure            4  some input was refused; the rest was stored
  2  a mistyped flag    5  stopped with requests still in the outbox
)";

constexpr std::string_view settings_note = R"(
Each flag is also an environment variable (--some-flag is BIDA_SOME_FLAG) and a
key in the config file. The flag beats the variable, which beats the file.
)";

// Goes on from `line` with the words of `text`, which start no further left than `indent`.
std::string wrapped(std::string line, std::string_view text, std::size_t indent) {
  std::string done;
  while (!text.empty()) {
    const std::string_view word = take_until(text, ' ');
    if (line.size() + 1 + word.size() > help_columns) done += std::exchange(line, "") + "\n";
    line.resize(std::max(indent, line.empty() ? 0 : line.size() + 1), ' ');
    line += word;
  }
  return done + line + "\n";
}

std::string help_row(const std::string& term, std::string_view description) {
  return wrapped("  " + term + " ", description, help_indent_columns);
}

// Prose is filled to the width. Blank and indented lines stay as they are.
std::string filled(std::string_view text) {
  std::string done;
  std::string prose;
  while (!text.empty()) {
    const std::string_view line = take_until(text, '\n');
    const bool is_prose = !line.empty() && !line.starts_with(' ');
    if (is_prose) prose.append(line).append(" ");
    if (!prose.empty() && (!is_prose || text.empty())) done += wrapped("", std::exchange(prose, ""), 0);
    if (!is_prose) done.append(line).append("\n");
  }
  return done;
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
  if (!about.epilogue.empty()) text += "\n" + filled(trim(about.epilogue));
  return text;
}

}  // namespace bida::cli
