#pragma once

#include "chat/chats/tables.hpp"
#include "chat/inbox/tables.hpp"

namespace bida::chat {

/// Says when a chat next has messages to expire, or a step of its deletion to take.
struct ChatChore {
  std::uint64_t due_at = 0;
  ChatKey chat;

  static constexpr store::Table table{.name = "chat_chores",
                                      .code = 'C',
                                      .holds = "the list of chats that have messages to expire, or are being deleted",
                                      .kind = store::Table::Kind::queue};
  static void describe(auto& io, auto& chore) {
    io.key("due_at", chore.due_at);
    io.key("chat", chore.chat);
  }
};

/// Bodies that only events and webhooks up to `at` have named, and which are erased once those have expired.
struct SpentBodies {
  std::uint64_t at = 0;
  BodyId first = 0;
  std::vector<BodyId> others;
  ChatKey group;  ///< which lists `first` as a GroupBody; empty if none does

  static constexpr store::Table table{.name = "spent_bodies",
                                      .code = 'S',
                                      .holds = "the list of contents that are to be erased after their events",
                                      .kind = store::Table::Kind::queue};
  static void describe(auto& io, auto& spent) {
    io.key("at", spent.at);
    io.key("body", spent.first);
    io.field(1, "others", spent.others);
    io.field(2, "chat", spent.group);
  }
};

/// The body of an event about the group itself, such as its name at the time, which `group.delete` erases early.
struct GroupBody {
  BodyId body = 0;

  static constexpr store::Table table{.name = "group_bodies",
                                      .code = 'E',
                                      .holds = "the list of its earlier names and changes of members",
                                      .owner = {"chat"},
                                      .locked_by = &Chat::table};
  static void describe(auto& io, auto& listed) { io.key("body", listed.body); }
};

}  // namespace bida::chat
