#pragma once

// What the rule of `search` needs of an index. The index only proposes messages: the rule checks each against the
// store.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "chat/chats/tables.hpp"
#include "chat/search/words.hpp"

namespace bida::chat {

/// A chat as the store has it now, and what the searcher may see of it.
struct SearchedChat {
  ChatKey key;
  std::uint64_t number = 0;
  std::uint64_t first_seq = 0;
  std::uint64_t last_seq = 0;
  std::uint64_t edits = 0;
};

/// A message's place among the results, which come in descending order of this.
struct ResultPlace {
  /// The highest `at` in its chat up to this message. So a clock that was set back never reorders a chat.
  std::uint64_t time = 0;
  ChatKey chat;
  std::uint64_t seq = 0;
};

struct Question {
  const SearchText& text;
  std::optional<std::string> from;
  std::span<const SearchedChat> chats;
  std::optional<ResultPlace> start;  ///< the highest place that is wanted
  std::size_t limit = 0;
};

/// The first message that the index lacks of a chat.
struct MissingMessage {
  std::uint64_t chat_number = 0;
  std::uint64_t seq = 0;
};

struct Candidates {
  std::vector<ResultPlace> places;
  std::optional<ResultPlace> next;  ///< the `start` from which more may be found
  bool is_behind = false;           ///< the index lacks some messages or edits of those chats
  /// One for each of those chats. It is empty if the index lacks an edit, whose time nothing records.
  std::vector<MissingMessage> missing;
  std::uint64_t work = 0;  ///< about as much as reading so many bytes
};

class Finder {
 public:
  virtual ~Finder() = default;

  /// From any thread, within a reading of the store whose Source is `snapshot`. It may throw store::Failure.
  virtual Candidates find(store::Source& snapshot, const Question& question) = 0;
};

}  // namespace bida::chat
