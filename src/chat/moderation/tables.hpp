#pragma once

#include "chat/chats/tables.hpp"

namespace bida::chat {

/// How far the erasing of one user has come.
struct Deletion {
  std::string user;
  ChatKey chat;                  ///< the chat being gone through; those with lower keys are done
  std::uint64_t erased_seq = 0;  ///< its messages up to here are done
  bool has_erased = false;       ///< anything in those messages
  bool is_repeat = false;        ///< so an earlier one may have erased something, and not have said so

  static constexpr store::Table table{.name = "deletions",
                                      .code = 'd',
                                      .holds = "any `user.delete` that is under way",
                                      .kind = store::Table::Kind::queue,
                                      .untagged_fields = 2};
  static void describe(auto& io, auto& deletion) {
    io.key("user_id", deletion.user);
    io.field(1, "chat", deletion.chat);
    io.field(2, "erased_seq", deletion.erased_seq);
    io.field(3, "has_erased", deletion.has_erased);
    io.field(4, "is_repeat", deletion.is_repeat);
  }
};

}  // namespace bida::chat
