#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace bida::bench {

/// The text of a message, and what a search can find in it.
struct Sentence {
  explicit Sentence(std::string message);

  std::string text;
  /// Its English words in lower case and its runs of Chinese characters, with a space on both sides of each.
  std::string terms;
};

/// Reads a message from each line of a file in UTF-8. It leaves out the lines with anything but printable ASCII, the
/// common Chinese characters and their punctuation. For the rest, matching needs no Unicode tables, so the benchmark
/// can check the server's results without the server's tokenizer.
std::vector<Sentence> read_corpus(const std::filesystem::path& path);

/// The size in UTF-8 of each Chinese character of a corpus.
inline constexpr std::size_t chinese_character_bytes = 3;

/// For one of Sentence::terms.
inline bool is_chinese(std::string_view term) {
  return static_cast<unsigned char>(term.front()) >= 0x80;
}

}  // namespace bida::bench
