#pragma once

// What FTS5 and GIN are given. A page's **grams** are the first 2, 3, 4, 6 and 10 characters of each word, each
// character and pair of characters of a run, and each author. A **key** is a hash of the page's chat and slice,
// followed by 16 bits of a gram's hash. That has three effects:
//
// - A look-up never passes over another chat's entries, so its time tells nothing about them.
// - No look-up needs a prefix scan, and none gives more pages than a slice has.
// - No word is in the inverted index. That matters in GIN, which never removes a key.
//
// A key may lead to a page that has no match, and never misses one that has.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "chat/search/words.hpp"
#include "search/page.hpp"

namespace bida::search {

/// A **slice** is the pages of one chat that start within so many `seq`s.
inline constexpr std::uint64_t slice_seqs = 16384;
inline constexpr unsigned gram_bits = 16;

/// The lowest `seq` of the slice that holds this one.
constexpr std::uint64_t start_of_slice(std::uint64_t seq) {
  return seq / slice_seqs * slice_seqs;
}

using Gram = std::uint16_t;
using Key = std::uint64_t;  ///< below 2^63

/// Ascending, and each once. There are none unless Page::has_keys().
std::vector<Key> keys_of(const Page& page);
/// A few grams that every page with a match has, and that are likely to be rare. A single letter has none.
std::vector<Gram> telling_grams(const chat::SearchText& text, const std::optional<std::string>& from);
/// Their keys in the slice that holds `seq`.
std::vector<Key> keys_in_slice(std::string_view chat, std::uint64_t seq, const std::vector<Gram>& grams);

}  // namespace bida::search
