#pragma once

#include "chat/chats/tables.hpp"

namespace bida::chat {

/// Chats in which a commit has added or changed messages, and which the search index has still to look at. All the
/// chats that have only gained messages share one row, so that a commit pays next to nothing for search.
struct SearchChore {
  std::uint64_t number = 0;
  std::uint64_t at = 0;
  std::vector<ChatKey> chats;
  // A row that has these two is about a single chat.
  std::vector<std::uint64_t> reworded;  ///< the `seq` of each message that was edited or erased
  std::uint64_t edits = 0;              ///< what Chat::edits has become

  static constexpr store::Table table{.name = "search_chores",
                                      .code = 'h',
                                      .holds = "what the search index has still to take in",
                                      .kind = store::Table::Kind::queue,
                                      .is_numbered = true};
  static void describe(auto& io, auto& chore) {
    io.key("number", chore.number);
    io.field(1, "at", chore.at);
    io.field(2, "chats", chore.chats);
    io.field(3, "reworded", chore.reworded);
    io.field(4, "edits", chore.edits);
  }
};

/// The only row of its table. It changes whenever chores leave their queue, and the index that has taken them in keeps
/// the same value. So an index that is older or newer than the store, or another store's, is known not to fit.
struct SearchMark {
  std::uint64_t row = 0;
  std::uint64_t mark = 0;  ///< 0 while there is no index
  std::uint64_t next = 0;  ///< the index takes it just before the store does

  [[nodiscard]] bool fits(std::uint64_t index_mark) const {
    return mark != 0 && (index_mark == mark || index_mark == next);
  }

  static constexpr store::Table table{
      .name = "search_marks", .code = 'i', .holds = "the mark that ties the search index to this data"};
  static void describe(auto& io, auto& mark) {
    io.key("id", mark.row);
    io.field(1, "mark", mark.mark);
    io.field(2, "next_mark", mark.next);
  }
};

}  // namespace bida::chat
