#pragma once

// The search index keeps each chat's folded text in **pages** of consecutive messages. Reading a page costs about as
// much as one look-up in an inverted index does, and matching its text is exact. So the inverted index has only to
// say which pages are worth reading, and a chat's newest and oldest pages need not be in it at all.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "chat/chats/tables.hpp"

namespace bida::search {

/// Raise it with any change to pages, keys or folding. An index of another version is built again.
inline constexpr std::uint64_t index_version = 1;

inline constexpr std::uint64_t most_page_messages = 128;
/// The pages that start below this `seq` have no keys. Most chats never get further.
inline constexpr std::uint64_t first_keyed_seq = 129;

struct Page {
  chat::ChatKey chat;
  std::uint64_t first_seq = 0;
  std::uint64_t last_seq = 0;
  // As chat::ResultPlace::time.
  std::uint64_t first_time = 0;
  std::uint64_t last_time = 0;
  // In a chat's last page, these two say which chat of that key the index has, and how many of its edits.
  std::uint64_t chat_number = 0;
  std::uint64_t edits = 0;
  bool is_closed = false;   ///< it is not its chat's last
  std::uint64_t bytes = 0;  ///< of `entries`, also where those were not read
  std::string entries;

  [[nodiscard]] bool has_keys() const { return is_closed && first_seq >= first_keyed_seq; }
};

/// One message. Each `seq` has an entry, which holds only the time if there is no text.
struct Entry {
  std::uint64_t time = 0;
  std::string_view from;
  std::string_view folded;
};

/// They are views of the page. It throws store::Damaged on bytes that are no entries.
std::vector<Entry> entries_of(const Page& page);
/// Packs entries into pages that are like `first`, from its `first_seq` on. All but the last are closed in any case.
std::vector<Page> pack(const Page& first, std::span<const Entry> entries);

}  // namespace bida::search
