#pragma once

#include "chat/chats/tables.hpp"

namespace bida::chat {

/// The unread messages that mention one member. It is kept apart from Member, which changes with every message.
struct UnreadMentions {
  std::string user;
  std::vector<std::uint64_t> seqs;  ///< ascending, and never empty

  static constexpr store::Table table{.name = "unread_mentions",
                                      .code = 'w',
                                      .holds = "its members' unread mentions",
                                      .owner = {"chat"},
                                      .untagged_fields = 1,
                                      .locked_by = &Chat::table};
  static void describe(auto& io, auto& mentions) {
    io.key("user_id", mentions.user);
    io.field(1, "seqs", mentions.seqs);
  }
};

}  // namespace bida::chat
