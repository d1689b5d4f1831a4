#include <charconv>
#include <iomanip>
#include <sstream>
#include <utility>

#include "cli/chat/slash.hpp"
#include "cli/text.hpp"

namespace bida::cli {

Words::Words(std::string_view text) : rest_(trim(text)) {}

std::string Words::word() {
  std::istringstream stream{std::string(rest_)};
  std::string word;
  if (!(stream >> std::quoted(word))) throw WrongWords();
  rest_ = stream.eof() ? "" : trim(rest_.substr(static_cast<std::size_t>(stream.tellg())));
  return word;
}

bool Words::accept(std::string_view expected) {
  Words ahead = *this;
  if (empty() || ahead.word() != expected) return false;
  *this = ahead;
  return true;
}

std::uint64_t Words::number() {
  const std::string digits = word();
  const char* end = digits.data() + digits.size();
  std::uint64_t value = 0;
  const auto [rest, error] = std::from_chars(digits.data() + (digits.starts_with('#') ? 1 : 0), end, value);
  if (error != std::errc{} || rest != end || value == 0) throw WrongWords();
  return value;
}

std::string Words::only_word() {
  std::string last = word();
  end();
  return last;
}

std::vector<std::string> Words::words() {
  std::vector<std::string> all;
  while (!empty()) all.push_back(word());
  return all;
}

std::string Words::text() {
  if (empty()) throw WrongWords();
  return std::string(std::exchange(rest_, ""));
}

void Words::end() const {
  if (!empty()) throw WrongWords();
}

}  // namespace bida::cli
