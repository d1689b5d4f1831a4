#pragma once

// The one tokenizer, for messages and for queries, on every store.
//
// **Folded text** is a text's words with a space before and after each, in a form that ignores case, width and
// accents. Scripts that are written without spaces have no words that could be told apart safely: a dictionary would
// hide 東京 inside 東京タワー. So a whole **run** of their characters stands as one word, and a query matches anywhere
// inside it. Every part of a query thus becomes a plain substring of the folded text.

#include <string>
#include <string_view>
#include <vector>

namespace bida::chat {

/// `text` is UTF-8. It gives "" for text without a word.
std::string fold(std::string_view text);
/// The folded text and file names of a message, given as `history` shows it. No phrase spans two of them.
std::string fold_message(std::string_view message_json);
/// Whether a word of folded text is a run.
bool is_run(std::string_view word);

/// What a user has typed.
class SearchText {
 public:
  explicit SearchText(std::string_view typed);

  /// The folded text of a match holds each of these. The longest comes first.
  [[nodiscard]] const std::vector<std::string>& parts() const { return parts_; }
  /// False for any text if nothing was typed but spaces and punctuation.
  [[nodiscard]] bool matches(std::string_view folded) const;

 private:
  void add(std::string_view words, bool is_prefix);

  std::vector<std::string> parts_;
};

/// As std::string_view::contains(), but in linear time.
bool holds(std::string_view text, std::string_view part);

/// Calls `visit` with each word of folded text.
void for_each_word(std::string_view folded, const auto& visit) {
  while (!folded.empty()) {
    const std::size_t size = std::min(folded.find(' '), folded.size());
    if (size > 0) visit(folded.substr(0, size));
    folded.remove_prefix(std::min(size + 1, folded.size()));
  }
}

}  // namespace bida::chat
