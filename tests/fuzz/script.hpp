// Most inputs are scripts with one step on each line, so that a finding can be read and a mutation keeps its meaning.
#pragma once

#include <charconv>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/json.hpp"

namespace bida::fuzz {

/// More rounds than any input needs to come to rest while no time passes.
inline constexpr int most_rounds = 5000;

inline void require(bool holds, std::string_view rule, std::string_view evidence = {}) {
  if (!holds) throw std::logic_error("broken: " + std::string(rule) + "\n" + std::string(evidence));
}

/// The lines that are not empty.
inline std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (!line.empty()) lines.push_back(line);
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
  return lines;
}

inline std::string replaced(std::string_view text, char mark, std::string_view value) {
  std::string out;
  for (const char byte : text) byte == mark ? out.append(value) : out.append(1, byte);
  return out;
}

/// 0 if there is none.
inline std::uint32_t leading_number(std::string_view text) {
  std::uint32_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

inline protocol::Json required_json(std::string_view text) {
  protocol::Json json = protocol::Json::parse(text).value_or(protocol::Json());
  require(json.is_object() || json.is_array(), "every output is JSON in valid UTF-8", text);
  return json;
}

}  // namespace bida::fuzz
