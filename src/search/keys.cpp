#include "search/keys.hpp"

#include <xxhash.h>

#include <algorithm>
#include <array>

#include "chat/search/utf8.hpp"

namespace bida::search {
namespace {

constexpr auto prefix_lengths = std::to_array<std::size_t>({2, 3, 4, 6, 10});
/// Each costs a seek in every segment of the index.
constexpr std::size_t most_telling_grams = 3;

Gram gram_of_text(std::string_view text) {
  return static_cast<Gram>(XXH3_64bits(text.data(), text.size()));
}

Gram gram_of_author(std::string_view user) {
  return static_cast<Gram>(XXH3_64bits_withSeed(user.data(), user.size(), 1));
}

/// Shortest first.
void for_each_prefix(std::string_view word, const auto& visit) {
  std::string_view rest = word;
  for (std::size_t length = 1; !rest.empty() && length <= prefix_lengths.back(); ++length) {
    chat::take_character(rest);
    if (std::ranges::count(prefix_lengths, length) > 0) visit(word.substr(0, word.size() - rest.size()));
  }
}

void for_each_character_and_pair(std::string_view run, const auto& visit) {
  for (std::size_t last_size = 0; !run.empty();) {
    const std::string_view character = chat::take_character(run).bytes;
    visit(character);
    if (last_size > 0) visit(std::string_view(character.data() - last_size, last_size + character.size()));
    last_size = character.size();
  }
}

}  // namespace

std::vector<Key> keys_of(const Page& page) {
  if (!page.has_keys()) return {};
  std::vector<Gram> grams;
  const auto add = [&](std::string_view text) { grams.push_back(gram_of_text(text)); };
  for (const Entry& entry : entries_of(page)) {
    if (!entry.from.empty()) grams.push_back(gram_of_author(entry.from));
    chat::for_each_word(entry.folded, [&](std::string_view word) {
      if (chat::is_run(word)) return for_each_character_and_pair(word, add);
      for_each_prefix(word, add);
    });
  }
  std::ranges::sort(grams);
  grams.erase(std::unique(grams.begin(), grams.end()), grams.end());
  return keys_in_slice(page.chat, page.first_seq, grams);
}

std::vector<Gram> telling_grams(const chat::SearchText& text, const std::optional<std::string>& from) {
  std::vector<std::string_view> texts;
  for (const std::string& part : text.parts()) {
    chat::for_each_word(part, [&](std::string_view word) {
      if (chat::is_run(word))
        return for_each_character_and_pair(word, [&](std::string_view gram) { texts.push_back(gram); });
      std::string_view longest;
      for_each_prefix(word, [&](std::string_view prefix) { longest = prefix; });
      if (!longest.empty()) texts.push_back(longest);
    });
  }
  std::ranges::stable_sort(texts, std::greater(), &std::string_view::size);
  std::vector<std::string_view> chosen;
  std::vector<Gram> grams;
  if (from) grams.push_back(gram_of_author(*from));
  for (const std::string_view gram : texts) {
    const bool adds_little =
        std::ranges::any_of(chosen, [&](std::string_view other) { return chat::holds(other, gram); });
    if (adds_little || grams.size() == most_telling_grams) continue;
    chosen.push_back(gram);
    grams.push_back(gram_of_text(gram));
  }
  return grams;
}

std::vector<Key> keys_in_slice(std::string_view chat, std::uint64_t seq, const std::vector<Gram>& grams) {
  const Key slice = XXH3_64bits_withSeed(chat.data(), chat.size(), seq / slice_seqs) >> (gram_bits + 1);
  std::vector<Key> keys(grams.size());
  std::ranges::transform(grams, keys.begin(), [&](Gram gram) { return slice << gram_bits | gram; });
  return keys;
}

}  // namespace bida::search
