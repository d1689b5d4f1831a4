#pragma once

#include "chat/chats/tables.hpp"
#include "chat/inbox/tables.hpp"

namespace bida::chat {

/// One event of a large group. Its owner is its chat's number, as for a Message.
struct LogEntry {
  std::uint64_t index = 0;  ///< counts from 1, without holes
  EventType type;
  model::Name from;  ///< of a message
  std::uint64_t at = 0;
  std::string fields;  ///< as in an Event
  BodyId body = 0;
  std::uint64_t seq = 0;       ///< only those who can see this message are shown it; 0 if all are
  std::uint64_t last_seq = 0;  ///< the chat's, with this entry
  std::vector<std::uint64_t>
      pins;  ///< of an `updated` without fields or body, which shows each member only some of them

  static constexpr store::Table table{.name = "group_logs",
                                      .code = 'G',
                                      .holds = "its log of events",
                                      .kind = store::Table::Kind::log,
                                      .owner = {"chat_number", store::Column::Type::number},
                                      .untagged_fields = 7};
  static void describe(auto& io, auto& entry) {
    io.key("entry", entry.index);
    io.field(1, "type", entry.type);
    io.field(2, "sender", entry.from);
    io.field(3, "at", entry.at);
    io.field(4, "fields", entry.fields);
    io.field(5, "body", entry.body);
    io.field(6, "seq", entry.seq);
    io.field(7, "last_seq", entry.last_seq);
    io.field(8, "pins", entry.pins);
  }
};

/// The `count` entries above `after_index`.
inline store::Range entries_after(std::uint64_t chat_number, std::uint64_t after_index, std::uint64_t count) {
  return {store::ordered(chat_number), store::ordered(after_index + 1), store::ordered(after_index + count + 1), count};
}

/// Lists the groups that have a log, for retention.
struct LargeGroup {
  ChatKey chat;

  static constexpr store::Table table{.name = "large_groups", .code = 'g', .holds = "the list of large groups"};
  static void describe(auto& io, auto& group) { io.key("chat", group.chat); }
};

/// The log of a large group that has been deleted. Inboxes may still have ranges of it, whose positions and times must
/// stay, so it is kept as long as any other log.
struct DeletedLog {
  std::uint64_t chat_number = 0;
  std::optional<GroupLog> log;

  static constexpr store::Table table{
      .name = "deleted_logs", .code = 'D', .holds = "the list of the logs of deleted groups"};
  static void describe(auto& io, auto& deleted) {
    io.key("chat_number", deleted.chat_number);
    io.field(1, "log", deleted.log, store::OptionalNumbers<GroupLog>());
  }
};

/// A large group that the owner is in.
struct LargeMembership {
  ChatKey chat;

  static constexpr store::Table table{.name = "large_memberships",
                                      .code = 'L',
                                      .holds = "the list of the user's large groups",
                                      .owner = {"user_id"},
                                      .locked_by = &User::table};
  static void describe(auto& io, auto& membership) { io.key("chat", membership.chat); }
};

/// The members of a large group that a user has created, in the order in which they would take over from its owner.
struct Successor {
  std::uint64_t joining = 0;  ///< Member::joining
  std::string user;

  static constexpr store::Table table{.name = "successors",
                                      .code = 'j',
                                      .holds = "the order in which its members joined",
                                      .owner = {"chat"},
                                      .untagged_fields = 1,
                                      .locked_by = &Chat::table};
  static void describe(auto& io, auto& successor) {
    io.key("joining", successor.joining);
    io.field(1, "user_id", successor.user);
  }
};

/// A node of the tree that recalls.hpp describes.
struct RecallCount {
  std::uint64_t first_seq = 0;
  std::uint64_t recalled = 0;

  static constexpr store::Table table{.name = "recall_counts",
                                      .code = 'n',
                                      .holds = "its counts of recalled messages",
                                      .owner = {"chat"},
                                      .untagged_fields = 1,
                                      .locked_by = &Chat::table};
  static void describe(auto& io, auto& node) {
    io.key("first_seq", node.first_seq);
    io.field(1, "recalled", node.recalled);
  }
};

}  // namespace bida::chat
