#include "cli/config_file.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "cli/command.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

constexpr std::size_t config_limit_bytes = std::size_t{1024} * 1024;

[[noreturn]] void refuse_config(const std::string& place, const std::string& problem) {
  throw CommandError(Exit::usage, place + ": " + problem);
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

// A '#' inside a word is no comment: a secret may hold one.
std::string_view without_comment(std::string_view text) {
  return trim(text.substr(0, std::min(text.find(" #"), text.find("\t#"))));
}

std::string_view config_value(std::string_view after_equals, const std::string& place) {
  const std::string_view text = trim(after_equals);
  if (!text.starts_with('"') && !text.starts_with('\'')) return without_comment(after_equals);
  const std::size_t closing = text.find(text.front(), 1);
  if (closing == std::string_view::npos) refuse_config(place, "the value's closing quote is missing");
  const std::string_view rest = trim(text.substr(closing + 1));
  if (!rest.empty() && !rest.starts_with('#')) refuse_config(place, "unexpected text after the closing quote");
  return text.substr(1, closing - 1);
}

std::string config_key(std::string_view text) {
  std::string key = lowercase(trim(text));
  std::replace(key.begin(), key.end(), '_', '-');
  return key;
}

}  // namespace

std::vector<ConfigEntry> read_config_file(const std::string& path) {
  const std::string text = read_config_text(path);
  std::vector<ConfigEntry> entries;
  std::string section;
  std::string_view rest = without_byte_order_mark(text);
  for (int number = 1; !rest.empty(); ++number) {
    std::string_view line = trim(take_until(rest, '\n'));
    const std::string place = path + ":" + std::to_string(number);
    if (line.find('\r') != std::string_view::npos) refuse_config(place, "lines must end in LF or CRLF, not CR alone");
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;
    if (const std::string_view bare = without_comment(line); bare.starts_with('[') && bare.ends_with(']')) {
      section = config_key(bare.substr(1, bare.size() - 2));
      continue;
    }
    if (line.find('=') == std::string_view::npos) refuse_config(place, "expected 'key = value' or '[command]'");
    const std::string key = config_key(take_until(line, '='));
    entries.push_back({place, section, key, std::string(config_value(line, place))});
  }
  return entries;
}

}  // namespace bida::cli
