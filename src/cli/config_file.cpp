#include "cli/config_file.hpp"

#include <fmt/core.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <boost/nowide/utf/utf.hpp>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "cli/commands.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

constexpr std::size_t config_limit_bytes = std::size_t{1024} * 1024;

[[noreturn]] void refuse_config(const std::string& place, const std::string& problem) {
  throw_usage(place + ": " + problem);
}

std::string read_config_text(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(config_limit_bytes + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad()) {
    refuse_config(path, "cannot read the config file: " + std::generic_category().message(errno));
  }
  text.resize(static_cast<std::size_t>(file.gcount()));
  if (text.size() > config_limit_bytes) refuse_config(path, "a config file may be at most 1 MiB");
  if (text.find('\0') != std::string::npos) refuse_config(path, "the config file is not UTF-8 text");
  return text;
}

bool is_invisible(char32_t character) {
  if (character == U' ' || character == U'\t') return false;
  const auto code = static_cast<UChar32>(character);
  return u_charType(code) == U_CONTROL_CHAR || u_hasBinaryProperty(code, UCHAR_WHITE_SPACE) != 0 ||
         u_hasBinaryProperty(code, UCHAR_DEFAULT_IGNORABLE_CODE_POINT) != 0;
}

std::u32string config_characters(std::string_view text, const std::string& place) {
  namespace utf = boost::nowide::utf;
  std::u32string characters;
  for (const char* next = text.begin(); next != text.end();) {
    const utf::code_point character = utf::utf_traits<char>::decode(next, text.end());
    if (character == utf::illegal || character == utf::incomplete) refuse_config(place, "the line is not UTF-8 text");
    characters += static_cast<char32_t>(character);
  }
  return characters;
}

// Copying from a web page or a chat brings these along. Dropping them instead would silently change a secret that has
// one.
void refuse_invisible_characters(std::string_view text, const std::string& place) {
  for (const char32_t character : config_characters(text, place)) {
    if (!is_invisible(character)) continue;
    const std::string_view name = character == U'\u00a0' ? "a no-break space" : "an invisible character";
    refuse_config(place, fmt::format("the line has {} (U+{:04X}); remove it, or put a value that needs it in quotes",
                                     name, static_cast<std::uint32_t>(character)));
  }
}

// A '#' inside a word is no comment: a secret may hold one.
std::string_view without_comment(std::string_view text) {
  return trim(text.substr(0, std::min(text.find(" #"), text.find("\t#"))));
}

std::string_view unquoted_value(std::string_view text, const std::string& place) {
  refuse_invisible_characters(text, place);
  for (const std::string_view curly_quote : {"“", "”", "„", "‘", "’"}) {
    if (text.starts_with(curly_quote)) refuse_config(place, "the value starts with a curly quote; use \" or '");
  }
  return text;
}

std::string_view config_value(std::string_view after_equals, const std::string& place) {
  const std::string_view text = trim(after_equals);
  if (!text.starts_with('"') && !text.starts_with('\'')) return unquoted_value(without_comment(after_equals), place);
  const std::size_t closing = text.find(text.front(), 1);
  if (closing == std::string_view::npos) refuse_config(place, "the value's closing quote is missing");
  const std::string_view rest = trim(text.substr(closing + 1));
  if (!rest.empty() && !rest.starts_with('#')) {
    refuse_invisible_characters(without_comment(rest), place);
    refuse_config(place, "unexpected text after the closing quote");
  }
  const std::string_view value = text.substr(1, closing - 1);
  // Quotes keep any character, but the bytes of another encoding are none.
  config_characters(value, place);
  return value;
}

std::string config_key(std::string_view text) {
  std::string key = lowercase(trim(text));
  std::replace(key.begin(), key.end(), '_', '-');
  return key;
}

void refuse_unknown_key(const std::string& section, const std::string& key, const std::string& place) {
  Flags flags;
  for (const CommandType* type : all_commands) {
    // Only the names are used, so the flags may outlive their targets.
    if (section.empty() || type->name == section) type->make()->describe(flags);
  }
  const std::vector<std::string> known = flags.names();
  if (known.empty()) refuse_config(place, "the section " + mention(section) + " is no command");
  if (std::ranges::find(known, key) != known.end()) return;
  const std::string where = section.empty() ? "" : " in [" + section + "]";
  refuse_config(place, "unknown key " + mention(key) + where + suggestion(key, known));
}

}  // namespace

ConfigFile::ConfigFile(const std::string& path) {
  const std::string text = read_config_text(path);
  std::string section;
  std::string_view rest = without_byte_order_mark(text);
  for (int number = 1; !rest.empty(); ++number) {
    std::string_view line = trim(take_until(rest, '\n'));
    const std::string place = path + ":" + std::to_string(number);
    if (line.find('\r') != std::string_view::npos) refuse_config(place, "lines must end in LF or CRLF, not CR alone");
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;
    refuse_invisible_characters(without_comment(line.substr(0, line.find('='))), place);
    if (const std::string_view bare = without_comment(line); bare.starts_with('[') && bare.ends_with(']')) {
      section = config_key(bare.substr(1, bare.size() - 2));
      continue;
    }
    if (line.find('=') == std::string_view::npos) refuse_config(place, "expected 'key = value' or '[command]'");
    const std::string key = config_key(take_until(line, '='));
    entries_.push_back({place, section, key, std::string(config_value(line, place))});
    refuse_unknown_key(section, key, place);
  }
}

void ConfigFile::apply(const Flag& flag, std::string_view command) const {
  for (const std::string_view section : {command, std::string_view()}) {
    bool found = false;
    for (const Entry& entry : entries_) {
      if (entry.key != flag.name || entry.section != section) continue;
      if (found && flag.kind != Flag::Kind::list) refuse_config(entry.place, "'" + entry.key + "' is set twice");
      flag.take(entry.value, entry.place + ": " + entry.key);
      found = true;
    }
    if (found) return;
  }
}

}  // namespace bida::cli
