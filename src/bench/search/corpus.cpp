#include "bench/search/corpus.hpp"

#include <boost/nowide/utf/utf.hpp>
#include <cctype>
#include <fstream>
#include <utility>

#include "files/file.hpp"

namespace bida::bench {
namespace {

enum class CharacterKind { separator, english, chinese, other };

/// Removes the first character of `text`.
CharacterKind take_character(std::string_view& text) {
  constexpr std::u32string_view chinese_punctuation = U"，。、；：？！（）《》「」【】“”‘’—…";
  const char* next = text.begin();
  const char32_t c = boost::nowide::utf::utf_traits<char>::decode(next, text.end());
  text = {next, text.end()};
  if (c >= U' ' && c <= U'~') {
    return std::isalnum(static_cast<int>(c)) != 0 ? CharacterKind::english : CharacterKind::separator;
  }
  if (c >= U'\u4e00' && c <= U'\u9fff') return CharacterKind::chinese;
  return chinese_punctuation.find(c) == std::u32string_view::npos ? CharacterKind::other : CharacterKind::separator;
}

bool has_only_known_characters(std::string_view line) {
  while (!line.empty()) {
    if (take_character(line) == CharacterKind::other) return false;
  }
  return true;
}

}  // namespace

Sentence::Sentence(std::string message) : text(std::move(message)), terms(" ") {
  CharacterKind last = CharacterKind::separator;
  for (std::string_view rest = text; !rest.empty();) {
    const char* start = rest.begin();
    const CharacterKind kind = take_character(rest);
    if (kind != last && !terms.ends_with(' ')) terms += ' ';
    if (kind == CharacterKind::english) terms += static_cast<char>(std::tolower(*start));
    if (kind == CharacterKind::chinese) terms.append(start, rest.begin());
    last = kind;
  }
  if (!terms.ends_with(' ')) terms += ' ';
}

std::vector<Sentence> read_corpus(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::vector<Sentence> sentences;
  for (std::string line; std::getline(file, line);) {
    if (line.ends_with('\r')) line.pop_back();
    if (!line.empty() && has_only_known_characters(line)) sentences.emplace_back(line);
  }
  if (!file.eof()) files::throw_errno("cannot read the corpus " + path.string());
  return sentences;
}

}  // namespace bida::bench
