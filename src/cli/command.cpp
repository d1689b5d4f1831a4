#include "cli/command.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "cli/text.hpp"

namespace bida::cli {
namespace {

using std::chrono::milliseconds;

struct DurationUnit {
  std::string_view suffix;
  milliseconds length;
};

constexpr std::array<DurationUnit, 5> duration_units{{{"d", std::chrono::days{1}},
                                                      {"h", std::chrono::hours{1}},
                                                      {"m", std::chrono::minutes{1}},
                                                      {"s", std::chrono::seconds{1}},
                                                      {"ms", milliseconds{1}}}};

// A century still fits when it is added to a clock that counts nanoseconds.
constexpr milliseconds longest_duration = std::chrono::days{36500};

std::string format_duration(milliseconds duration) {
  const auto* unit = std::find_if(duration_units.begin(), duration_units.end(), [&](const DurationUnit& candidate) {
    return (duration % candidate.length).count() == 0;
  });
  return duration.count() == 0 ? "0" : std::to_string(duration / unit->length) + std::string(unit->suffix);
}

// CLI11's own conversions read 010 as octal and a bare "s" as 1s, and their errors repeat the value.
milliseconds parse_duration(std::string_view text, milliseconds min) {
  std::int64_t count = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), count);
  const std::string_view suffix = text == "0" ? "ms" : trim(std::string_view(rest, text.end()));
  const auto* unit = std::find_if(duration_units.begin(), duration_units.end(),
                                  [&](const DurationUnit& candidate) { return candidate.suffix == suffix; });
  if (error == std::errc::invalid_argument || unit == duration_units.end()) {
    throw std::invalid_argument("expected a whole number and a unit, such as 500ms, 5s, 10m, 1h or 30d");
  }
  if (error != std::errc{} || count < 0 || count > longest_duration / unit->length || count * unit->length < min) {
    throw std::invalid_argument("expected from " + format_duration(min) + " to " + format_duration(longest_duration));
  }
  return count * unit->length;
}

std::uint64_t parse_integer(std::string_view text, std::uint64_t min, std::uint64_t max) {
  std::uint64_t value = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || rest != text.end() || value < min || value > max) {
    throw std::invalid_argument("expected a whole number from " + std::to_string(min) + " to " + std::to_string(max));
  }
  return value;
}

bool parse_toggle(const std::string& text) {
  const std::string word = lowercase(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  throw std::invalid_argument("expected true or false");
}

}  // namespace

void Flag::take(const std::string& value, const std::string& source) const {
  try {
    set(value);
  } catch (const std::invalid_argument& error) {
    throw_usage(source + ": " + error.what());
  }
}

std::vector<std::string> Flags::names() const {
  std::vector<std::string> names;
  for (const Flag& flag : flags_) {
    if (flag.kind != Flag::Kind::positional) names.push_back(flag.name);
  }
  return names;
}

std::uint64_t Flags::parse_size(std::string text) {
  constexpr std::uint64_t largest = std::uint64_t{1} << 40U;
  const auto mistake = [] {
    return std::invalid_argument("expected 0, or a whole number and a unit up to 1TiB, such as 512MiB or 2GB");
  };
  // A bare number is more likely a forgotten unit than a count of bytes.
  if (text != "0" && !lowercase(text).ends_with('b')) throw mistake();
  try {
    CLI::AsSizeValue(/*kb_is_1000=*/true)(text);
  } catch (const CLI::ValidationError&) {
    throw mistake();
  }
  const std::uint64_t bytes = std::stoull(text);
  if (bytes > largest) throw mistake();
  return bytes;
}

Flag& Flags::add(Flag::Kind kind, std::string name, std::string value_name, std::string help, Setter set) {
  return flags_.emplace_back(Flag{kind, std::move(name), std::move(value_name), std::move(help), "", std::move(set)});
}

Flag& Flags::custom(std::string name, std::string value_name, Setter set, std::string help) {
  return add(Flag::Kind::value, std::move(name), std::move(value_name), std::move(help), std::move(set));
}

Flag& Flags::text(std::string name, std::string value_name, std::string& target, std::string help) {
  const auto set = [&target](const std::string& value) { target = value; };
  Flag& flag = custom(std::move(name), std::move(value_name), set, std::move(help));
  flag.shown_default = target;
  return flag;
}

Flag& Flags::list(std::string name, std::string value_name, std::vector<std::string>& target, std::string help) {
  const Setter add_item = [&target](const std::string& item) { target.push_back(item); };
  return list(std::move(name), std::move(value_name), add_item, std::move(help));
}

Flag& Flags::list(std::string name, std::string value_name, const Setter& add_item, std::string help) {
  const auto set = [add_item](const std::string& value) {
    for (std::string_view rest = value; !rest.empty();) {
      const std::string_view item = trim(take_until(rest, ','));
      if (!item.empty()) add_item(std::string(item));
    }
  };
  return add(Flag::Kind::list, std::move(name), std::move(value_name), std::move(help), set);
}

Flag& Flags::toggle(std::string name, bool& target, std::string help) {
  const auto set = [&target](const std::string& value) { target = parse_toggle(value); };
  return add(Flag::Kind::toggle, std::move(name), "", std::move(help), set);
}

Flag& Flags::integer(std::string name, std::uint64_t& target, std::uint64_t min, std::uint64_t max, std::string help) {
  const auto set = [&target, min, max](const std::string& value) { target = parse_integer(value, min, max); };
  Flag& flag = custom(std::move(name), "N", set, std::move(help));
  if (target != 0) flag.shown_default = std::to_string(target);
  return flag;
}

Flag& Flags::duration(std::string name, milliseconds& target, std::string help, milliseconds min) {
  const auto set = [&target, min](const std::string& value) { target = parse_duration(value, min); };
  Flag& flag = custom(std::move(name), "TIME", set, std::move(help));
  if (target.count() != 0) flag.shown_default = format_duration(target);
  return flag;
}

Flag& Flags::positional(std::string name, std::string& target, std::string help) {
  const Setter set = [&target](const std::string& value) { target = value; };
  return positional(std::move(name), set, std::move(help));
}

Flag& Flags::positional(std::string name, Setter set, std::string help) {
  return add(Flag::Kind::positional, std::move(name), "", std::move(help), std::move(set));
}

}  // namespace bida::cli
