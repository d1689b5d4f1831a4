#include "cli/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <set>

#include "cli/config_file.hpp"
#include "cli/text.hpp"

namespace bida::cli {
namespace {

const char* const config_flag_name = "config";

struct Setting {
  std::string source;  // How an error message names where the value came from.
  std::string value;
};

std::vector<Setting> given_directly(const Flag& flag, const Arguments& arguments) {
  const bool positional = flag.kind == Flag::Kind::positional;
  std::vector<Setting> settings;
  if (const auto found = arguments.find(flag.name); found != arguments.end()) {
    for (const std::string& value : found->second) settings.push_back({(positional ? "" : "--") + flag.name, value});
  } else if (!positional) {
    const std::string name = environment_name(flag.name);
    if (std::string value = environment_value(name); !value.empty()) settings.push_back({name, std::move(value)});
  }
  return settings;
}

std::vector<Setting> given_in_file(const Flag& flag, const std::vector<ConfigEntry>& entries,
                                   std::string_view section) {
  std::vector<Setting> settings;
  for (const ConfigEntry& entry : entries) {
    if (entry.key != flag.name || entry.section != section) continue;
    if (!settings.empty() && flag.kind != Flag::Kind::list) {
      throw CommandError(Exit::usage, fmt::format("{}: '{}' is set twice", entry.place, entry.key));
    }
    settings.push_back({entry.place + ": " + entry.key, entry.value});
  }
  return settings;
}

// The keys that each section may hold. The unnamed first section takes those of every command.
std::map<std::string, std::set<std::string>> keys_by_section(const Commands& commands) {
  std::map<std::string, std::set<std::string>> keys;
  for (const auto& command : commands) {
    Flags flags;
    command->describe(flags);
    auto& own = keys[std::string(command->about().name)];
    for (const Flag& flag : flags.all()) {
      if (flag.kind != Flag::Kind::positional) own.insert(flag.name);
    }
    keys[""].insert(own.begin(), own.end());
  }
  return keys;
}

void refuse_unknown_keys(const Commands& commands, const std::vector<ConfigEntry>& entries) {
  const auto keys = keys_by_section(commands);
  for (const ConfigEntry& entry : entries) {
    const auto known = keys.find(entry.section);
    if (known == keys.end()) {
      throw CommandError(Exit::usage,
                         fmt::format("{}: the section {} is no command", entry.place, mention(entry.section)));
    }
    if (known->second.contains(entry.key)) continue;
    const std::string where = entry.section.empty() ? "" : " in [" + entry.section + "]";
    const std::string hint = suggestion(entry.key, {known->second.begin(), known->second.end()});
    throw CommandError(Exit::usage,
                       fmt::format("{}: unknown key {}{}{}", entry.place, mention(entry.key), where, hint));
  }
}

void set_flag(const Flag& flag, const std::vector<Setting>& settings) {
  if (settings.empty() && flag.required) {
    const bool positional = flag.kind == Flag::Kind::positional;
    const std::string name = positional ? flag.name : fmt::format("--{} or {}", flag.name, environment_name(flag.name));
    throw CommandError(Exit::usage, name + " is required");
  }
  for (const Setting& setting : settings) {
    try {
      flag.set(setting.value);
    } catch (const std::invalid_argument& error) {
      throw CommandError(Exit::usage, setting.source + ": " + error.what());
    }
  }
}

}  // namespace

std::string environment_name(std::string_view flag_name) {
  std::string name = "BIDA_";
  for (const char c : flag_name) name += c == '-' ? '_' : static_cast<char>(std::toupper(c));
  return name;
}

std::string environment_value(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

Flags flags_of(Command& command) {
  Flags flags;
  command.describe(flags);
  const Setter read_by_apply_settings = [](const std::string&) {};
  flags.custom(config_flag_name, "FILE", read_by_apply_settings, "Read flags from a file of 'key = value' lines");
  return flags;
}

void apply_settings(const Commands& commands, std::string_view command_name, const Flags& flags,
                    const Arguments& arguments) {
  const auto config_flag = std::find_if(flags.all().begin(), flags.all().end(),
                                        [](const Flag& flag) { return flag.name == config_flag_name; });
  const std::vector<Setting> config = given_directly(*config_flag, arguments);
  const auto entries = config.empty() ? std::vector<ConfigEntry>{} : read_config_file(config.back().value);
  refuse_unknown_keys(commands, entries);
  for (const Flag& flag : flags.all()) {
    std::vector<Setting> settings = given_directly(flag, arguments);
    if (settings.empty()) settings = given_in_file(flag, entries, command_name);
    if (settings.empty()) settings = given_in_file(flag, entries, "");
    set_flag(flag, settings);
  }
}

}  // namespace bida::cli
