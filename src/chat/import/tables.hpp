#pragma once

#include "chat/chats/tables.hpp"

namespace bida::chat {

/// Keeps a message from being imported into the chat twice. It goes when the message does.
struct ImportedId {
  std::string key;  ///< the message's id, a tab, and a keyed hash of its author, which can outlast a `user.delete`
  std::uint64_t seq = 0;
  std::uint64_t hash = 0;  ///< of its time and content, under the store's key

  static constexpr store::Table table{.name = "imported_ids",
                                      .code = 'J',
                                      .holds = "the ids of its imported messages",
                                      .owner = {"chat"},
                                      .untagged_fields = 2,
                                      .locked_by = &Chat::table};
  static void describe(auto& io, auto& imported) {
    io.key("key", imported.key);
    io.field(1, "seq", imported.seq);
    io.field(2, "hash", imported.hash);
  }
};

}  // namespace bida::chat
