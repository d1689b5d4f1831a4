// CLI11 parses the words, reads the environment and lays out the help. It is slow to compile, so commands declare their
// flags as plain data (command.hpp), which this file hands to it.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cctype>
#include <cstdio>

#include "cli/commands.hpp"
#include "cli/config_file.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

constexpr std::size_t help_columns = 80;
constexpr std::size_t command_indent_columns = 12;
constexpr std::size_t flag_indent_columns = 8;

constexpr const char* program_epilogue = R"('bida COMMAND --help' describes a command.

Exit status:
  0  success            4  some input was refused; the rest was stored
  1  failure            5  stopped with requests still in the outbox
  2  a mistyped flag    6  'bida check' has found damage
  3  the server does not accept the token
  7  'bida search' has found no match)";

constexpr std::string_view precedence_note =
    "Each flag is also a key in the config file. The flag beats its variable, which beats the file.\n\n";

/// Fills prose to the width, which CLI11 2.1 and 2.4 do not. Blank and indented lines stay as they are.
std::string filled(std::string_view text, std::size_t columns) {
  std::string result;
  std::size_t column = 0;  // 0 when no line of prose is open
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    if (line.empty() || line.starts_with(' ')) {
      result.append("\n").append(line);
      column = 0;
      continue;
    }
    while (!line.empty()) {
      const std::string_view word = take_until(line, ' ');
      const bool fits = column > 0 && column + 1 + word.size() <= columns;
      result.append(fits ? " " : "\n").append(word);
      column = (fits ? column + 1 : 0) + word.size();
    }
  }
  return std::string(trim(result));
}

void set_up_help(CLI::App& parser, std::size_t indent_columns) {
  parser.get_formatter()->column_width(indent_columns);
  parser.get_formatter()->label("OPTIONS", "FLAGS");
  parser.get_formatter()->label("SUBCOMMAND", "COMMAND");
  parser.option_defaults()->group("Flags")->take_all();
  parser.set_help_flag("-h,--help", "Print this help");
}

std::string program_help() {
  CLI::App program("Bida, a self-hosted chat server", "bida");
  set_up_help(program, command_indent_columns);
  program.set_version_flag("--version", BIDA_VERSION);
  program.require_subcommand(1)->footer(program_epilogue);
  for (const CommandType* type : all_commands) {
    program.add_subcommand(std::string(type->name), std::string(type->summary))->group("Commands");
  }
  return program.help();
}

/// The option has no validator and no callback. CLI11 would run them before it looks for --help, and version 2.4
/// silently ignores a variable that fails a validator.
CLI::Option* add_option(CLI::App& parser, const Flag& flag) {
  const std::string help = flag.help + (flag.shown_default.empty() ? "" : " (default: " + flag.shown_default + ")");
  const std::string description = filled(help, help_columns - flag_indent_columns);
  if (flag.kind == Flag::Kind::positional) return parser.add_option(flag.name, description)->required(flag.required);

  std::string variable = "BIDA_";
  for (const char letter : flag.name) variable += letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  if (flag.kind == Flag::Kind::toggle) return parser.add_flag("--" + flag.name, description)->envname(variable);
  return parser.add_option("--" + flag.name, description)->type_name(flag.value_name)->envname(variable);
}

/// CLI11's own message repeats every leftover word, which may be a token or a part of a message.
void refuse_leftovers(const Flags& flags, const std::vector<std::string>& leftovers) {
  for (const std::string& word : leftovers) {
    if (word == "--") continue;
    if (!word.starts_with('-')) throw_usage("unexpected argument; put quotes around one that has spaces");
    const std::string typed = word.substr(0, word.find('='));
    const bool is_prose = std::ranges::any_of(typed, [](unsigned char c) { return std::isspace(c) || !isascii(c); });
    if (is_prose) throw_usage("put -- before an argument that starts with a hyphen");
    std::vector<std::string> names = flags.names();
    names.emplace_back("help");
    const std::string bare = typed.substr(typed.starts_with("--") ? 2 : 1);
    throw_usage("unknown flag " + mention(typed) + suggestion(bare, names, "--"));
  }
}

/// Gives the command's flags their values. Returns false, having printed the help, if `words` ask for that.
bool configure(const CommandType& type, Command& command, const std::vector<std::string>& words) {
  Flags flags;
  command.describe(flags);
  std::string config_path;
  flags.text("config", "FILE", config_path, "Read flags from a file of 'key = value' lines");

  // Not a subcommand of the program's parser, which would take the message "++" for the end of the command.
  CLI::App parser(std::string(type.summary), "bida " + std::string(type.name));
  set_up_help(parser, flag_indent_columns);
  parser.footer(filled(std::string(precedence_note).append(trim(type.epilogue)), help_columns));
  std::vector<std::pair<const Flag*, const CLI::Option*>> options;
  for (const Flag& flag : flags.all()) options.emplace_back(&flag, add_option(parser, flag));
  try {
    parser.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    std::fputs(parser.help().c_str(), stdout);
    return false;
  } catch (const CLI::ArgumentMismatch& error) {
    std::string_view message = error.what();  // "--url: 1 required URL missing"
    throw_usage(std::string(take_until(message, ':')) + " needs a value");
  } catch (const CLI::ParseError& error) {
    refuse_leftovers(flags, parser.remaining());
    throw_usage(error.what());
  }

  for (const auto& [flag, option] : options) {
    const bool typed = std::ranges::count(parser.parse_order(), option) > 0;
    for (const std::string& value : option->results())
      flag->take(value, typed ? option->get_name() : option->get_envname());
  }
  if (parser.count("--config") == 0) return true;
  const ConfigFile file(config_path);
  for (const auto& [flag, option] : options) {
    if (option->empty()) file.apply(*flag, type.name);
  }
  return true;
}

Exit run_command(const std::string& name, const std::vector<std::string>& words) {
  const auto* type = std::ranges::find(all_commands, name, &CommandType::name);
  if (type == all_commands.end()) {
    std::vector<std::string> names;
    names.reserve(all_commands.size());
    for (const CommandType* known : all_commands) names.emplace_back(known->name);
    const std::string problem = name.starts_with('-')
                                    ? "expected a command before " + mention(name.substr(0, name.find('=')))
                                    : "unknown command " + mention(name) + suggestion(name, names);
    throw_usage(problem + "; see 'bida --help'");
  }
  const std::unique_ptr<Command> command = (*type)->make();
  try {
    if (!configure(**type, *command, words)) return Exit::ok;
  } catch (const CommandError& error) {
    throw_usage(error.what() + ("; see 'bida " + name + " --help'"));
  }
  return command->run();
}

}  // namespace

Exit run_command_line(const std::vector<std::string>& words) {
  if (words.empty()) {
    std::fputs(program_help().c_str(), stderr);
    return Exit::usage;
  }
  const std::string& first = words.front();
  const bool wants_help = first == "--help" || first == "-h" || first == "help";
  if (wants_help && words.size() > 1) return run_command(words[1], {"--help"});
  if (!wants_help && first != "--version") return run_command(first, {words.begin() + 1, words.end()});
  std::fputs(wants_help ? program_help().c_str() : "bida " BIDA_VERSION "\n", stdout);
  return Exit::ok;
}

}  // namespace bida::cli
