#pragma once

#include <array>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "bench/search/corpus.hpp"

namespace bida::bench {

struct TypedQuery {
  std::string text;
  /// A message matches if its Sentence::terms hold each of these.
  std::vector<std::string> needles;

  [[nodiscard]] bool matches(const Sentence& sentence) const;
};

/// The query for words that are all English or all Chinese, without quotes. The last one matches as a prefix.
TypedQuery query_of_words(const std::vector<std::string>& words);

/// Draws queries in one language from a corpus, the same ones in every run. Any two Chinese characters that stand
/// together count as a word.
class QueryPicker {
 public:
  enum class Language { english, chinese };

  struct Kind {
    std::string_view name;
    TypedQuery (QueryPicker::*pick)();
  };

  /// Throws if the corpus has no sentence in that language.
  QueryPicker(const std::vector<Sentence>& corpus, Language language);

  [[nodiscard]] std::string_view language_name() const {
    return language_ == Language::chinese ? "Chinese" : "English";
  }

  /// One of the tenth of the words that occur least often.
  TypedQuery rare_word();
  /// One of the 50 that occur most often.
  TypedQuery common_word();
  /// Two words from anywhere in one sentence.
  TypedQuery two_words();
  /// Two or three English words that stand together, or four Chinese characters, in quotes.
  TypedQuery phrase();
  /// The first one to three letters of a word in a sentence, or one Chinese character.
  TypedQuery short_prefix();

  static constexpr auto kinds = std::to_array<Kind>({{"rare", &QueryPicker::rare_word},
                                                     {"common", &QueryPicker::common_word},
                                                     {"two words", &QueryPicker::two_words},
                                                     {"phrase", &QueryPicker::phrase},
                                                     {"prefix", &QueryPicker::short_prefix}});

 private:
  struct Parts {
    std::vector<std::string> words;
    std::vector<std::string> phrases;
  };

  [[nodiscard]] Parts parts_of(const Sentence& sentence) const;

  template <class Item>
  const Item& any_of(const std::vector<Item>& items) {
    return items[picks_() % items.size()];
  }

  Language language_;
  std::vector<Parts> sentences_;  ///< Each has a phrase.
  std::vector<std::string> rare_;
  std::vector<std::string> common_;
  std::mt19937_64 picks_;
};

}  // namespace bida::bench
