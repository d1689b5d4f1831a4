#include "bench/search/queries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

namespace bida::bench {
namespace {

constexpr std::size_t common_words = 50;
constexpr std::size_t words_per_rare_word = 10;
constexpr std::size_t longest_prefix_letters = 3;
constexpr std::size_t chinese_word_characters = 2;
constexpr std::size_t chinese_phrase_characters = 4;

/// Adds each stretch of that many characters in a Chinese run.
void add_stretches(std::vector<std::string>& out, const std::string& run, std::size_t characters) {
  const std::size_t bytes = characters * chinese_character_bytes;
  for (std::size_t at = 0; at + bytes <= run.size(); at += chinese_character_bytes) {
    out.push_back(run.substr(at, bytes));
  }
}

std::string needle_for(const std::string& words, bool as_prefix) {
  if (is_chinese(words)) return words;
  return " " + words + (as_prefix ? "" : " ");
}

}  // namespace

bool TypedQuery::matches(const Sentence& sentence) const {
  return std::ranges::all_of(
      needles, [&](const std::string& needle) { return sentence.terms.find(needle) != std::string::npos; });
}

TypedQuery query_of_words(const std::vector<std::string>& words) {
  TypedQuery query{fmt::to_string(fmt::join(words, " ")), {}};
  for (const std::string& word : words) query.needles.push_back(needle_for(word, &word == &words.back()));
  return query;
}

QueryPicker::QueryPicker(const std::vector<Sentence>& corpus, Language language) : language_(language) {
  std::map<std::string, std::size_t> counts;
  for (const Sentence& sentence : corpus) {
    Parts parts = parts_of(sentence);
    for (const std::string& word : parts.words) ++counts[word];
    if (!parts.phrases.empty()) sentences_.push_back(std::move(parts));
  }
  if (sentences_.empty()) throw std::runtime_error(fmt::format("the corpus has no {} sentence", language_name()));

  std::vector<std::pair<std::size_t, std::string>> by_count;
  by_count.reserve(counts.size());
  for (const auto& [word, count] : counts) by_count.emplace_back(count, word);
  // Otherwise the rare words would all be from the start of the alphabet.
  std::shuffle(by_count.begin(), by_count.end(), picks_);
  std::stable_sort(by_count.begin(), by_count.end(), [](const auto& a, const auto& b) { return a.first > b.first; });
  const std::size_t rare_words = std::max<std::size_t>(by_count.size() / words_per_rare_word, 1);
  for (std::size_t rank = 0; rank < by_count.size(); ++rank) {
    if (rank < common_words) common_.push_back(by_count[rank].second);
    if (rank >= by_count.size() - rare_words) rare_.push_back(by_count[rank].second);
  }
}

QueryPicker::Parts QueryPicker::parts_of(const Sentence& sentence) const {
  Parts parts;
  const bool wants_chinese = language_ == Language::chinese;
  std::istringstream terms(sentence.terms);
  for (std::string term; terms >> term;) {
    if (is_chinese(term) && !wants_chinese) return {};
    if (is_chinese(term)) {
      add_stretches(parts.words, term, chinese_word_characters);
      add_stretches(parts.phrases, term, chinese_phrase_characters);
    } else if (!wants_chinese) {
      const std::size_t before = parts.words.size();
      if (before >= 1) parts.phrases.push_back(fmt::format("{} {}", parts.words[before - 1], term));
      if (before >= 2) parts.phrases.push_back(fmt::format("{} {}", parts.words[before - 2], parts.phrases.back()));
      parts.words.push_back(term);
    }
  }
  return parts;
}

TypedQuery QueryPicker::rare_word() {
  return query_of_words({any_of(rare_)});
}

TypedQuery QueryPicker::common_word() {
  return query_of_words({any_of(common_)});
}

TypedQuery QueryPicker::two_words() {
  const std::vector<std::string>& words = any_of(sentences_).words;
  const std::size_t first = picks_() % words.size();
  const std::size_t second = (first + 1 + picks_() % (words.size() - 1)) % words.size();
  return query_of_words({words[first], words[second]});
}

TypedQuery QueryPicker::phrase() {
  const std::string& words = any_of(any_of(sentences_).phrases);
  return {'"' + words + '"', {needle_for(words, false)}};
}

TypedQuery QueryPicker::short_prefix() {
  const std::string& word = any_of(any_of(sentences_).words);
  const std::size_t bytes = is_chinese(word) ? chinese_character_bytes : 1 + picks_() % longest_prefix_letters;
  return query_of_words({word.substr(0, bytes)});
}

}  // namespace bida::bench
