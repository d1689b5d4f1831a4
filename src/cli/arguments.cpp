#include "cli/arguments.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "cli/text.hpp"

namespace bida::cli {
namespace {

CLI::Option* add_to_parser(CLI::App& parser, const Flag& flag) {
  if (flag.kind == Flag::Kind::positional) return parser.add_option(flag.name);
  if (flag.kind == Flag::Kind::toggle) return parser.add_flag("--" + flag.name)->take_all();
  return parser.add_option("--" + flag.name)->take_all();
}

bool could_be_flag(std::string_view word) {
  constexpr unsigned char last_ascii = 0x7F;
  return std::none_of(word.begin(), word.end(), [](unsigned char byte) {
    return byte == ' ' || byte == '\t' || byte == '\n' || byte > last_ascii;
  });
}

// The parser's own message repeats every leftover word, which may be a token or a part of a message.
void refuse_leftovers(const Flags& flags, const std::vector<std::string>& leftovers) {
  std::vector<std::string> names{"help"};
  for (const Flag& flag : flags.all()) {
    if (flag.kind != Flag::Kind::positional) names.push_back(flag.name);
  }
  for (const std::string& word : leftovers) {
    if (word == "--") continue;
    if (!word.starts_with('-'))
      throw CommandError(Exit::usage, "unexpected argument; put quotes around one that has spaces");
    const std::string typed = word.substr(0, word.find('='));
    if (!could_be_flag(typed)) throw CommandError(Exit::usage, "put -- before an argument that starts with a hyphen");
    const std::string bare = typed.substr(typed.starts_with("--") ? 2 : 1);
    throw CommandError(Exit::usage, "unknown flag " + mention(typed) + suggestion(bare, names, "--"));
  }
}

}  // namespace

std::optional<Arguments> parse_arguments(const Flags& flags, const std::vector<std::string>& words) {
  CLI::App parser;
  parser.allow_extras();
  std::map<std::string, const CLI::Option*> options;
  for (const Flag& flag : flags.all()) options[flag.name] = add_to_parser(parser, flag);
  try {
    parser.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return std::nullopt;
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string message = error.what();
    throw CommandError(Exit::usage, message.substr(0, message.find(':')) + " needs a value");
  }
  refuse_leftovers(flags, parser.remaining());

  Arguments arguments;
  for (const auto& [name, option] : options) {
    if (option->count() > 0) arguments[name] = option->results();
  }
  return arguments;
}

}  // namespace bida::cli
