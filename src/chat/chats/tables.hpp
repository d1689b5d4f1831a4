#pragma once

#include "chat/groups/requests.hpp"
#include "chat/people/tables.hpp"

namespace bida::chat {

/// A chat's name as the store has it, the same for every reader.
using ChatKey = std::string;
inline constexpr std::string_view group_key_prefix = protocol::ChatName::group_prefix;
inline constexpr std::string_view direct_key_prefix = "users:";

/// Where a large group's log stands. large_groups/log.hpp says what that is.
struct GroupLog {
  std::uint64_t last = 0;          ///< the index of its newest entry
  std::uint64_t last_at = 0;       ///< that entry's `at`
  std::uint64_t last_message = 0;  ///< the index of its newest `message`
  std::uint64_t expired = 0;       ///< the entries up to this one are too old to be forwarded
  std::uint64_t floor = 0;         ///< those up to this one have been dropped
  std::uint64_t bytes = 0;         ///< about as much as the frames of all entries take
  std::uint64_t recalls = 0;       ///< how often its counts of recalled and expired messages have changed

  bool operator==(const GroupLog&) const = default;
};

/// How far a large group's log has been forwarded to one member. The member's `unread` and `last_pos` are as of then.
struct LogPlace {
  // These four are what GroupLog::last, Chat::last_seq, GroupLog::bytes and GroupLog::recalls were.
  std::uint64_t index = 0;
  std::uint64_t seq = 0;
  std::uint64_t bytes = 0;
  std::uint64_t recalls = 0;
  std::uint64_t unread_recalls = 0;  ///< of the recalls above Member::unread_after(), how many `unread` allows for
  std::uint64_t inbox_pos = 0;       ///< where the group's last event is in the member's inbox
  std::uint64_t start_seq = 0;       ///< the chat's last message when the member was given this place
  std::uint64_t looked_seq = 0;      ///< the same when they last read some of the chat, or unmuted it

  bool operator==(const LogPlace&) const = default;
};

struct Chat {
  ChatKey key;
  std::uint64_t number = 0;  ///< keys its messages; a chat that is deleted and begun again gets a new one
  std::uint64_t last_seq = 0;
  std::uint64_t member_count = 0;
  std::uint64_t joinings = 0;  ///< how often anyone has joined
  std::string owner;
  bool all_history = false;
  std::vector<std::uint64_t> pins;  ///< the `seq` of each pinned message, in the order of their pinning
  std::optional<GroupLog> log;      ///< only a large group has one
  protocol::Writers writers = protocol::Writers::all;
  std::uint64_t edits = 0;     ///< how often its messages were edited, which shows whether the search index is behind
  std::uint64_t floor = 0;     ///< the messages up to this one have been erased for good
  std::uint64_t floor_at = 0;  ///< the latest `at` among those
  std::uint64_t announced_floor = 0;  ///< the `floor` that the members have been told of
  std::uint64_t keep_ms = 0;          ///< as `keep` has set it; 0 if it has not
  std::uint64_t chore_at = 0;         ///< when its ChatChore is due; 0 if it has none
  std::uint64_t chore_keep_ms = 0;    ///< how long messages were to be kept when that time was set
  std::uint64_t imported_seq = 0;     ///< the messages up to this one were imported, and count as read by everyone
  bool deleting = false;              ///< `group.delete` is under way
  // How far that has come. A scan from the start would pass over all the rows that it has erased, at every step.
  std::string dismissed_to;
  std::uint64_t bodies_erased_to = 0;

  /// The first message that is still there for a member with that Member::first_seq.
  [[nodiscard]] std::uint64_t first_kept(std::uint64_t first_seq) const { return std::max(first_seq, floor + 1); }

  bool operator==(const Chat&) const = default;

  static constexpr store::Table table{
      .name = "chats",
      .code = 'c',
      .holds = "the chat's record",
      .untagged_fields = 6,
      .lock_order = 1,
      .packs = [](std::string_view chat) { return chat.starts_with(direct_key_prefix); },
  };
  static void describe(auto& io, auto& chat) {
    io.key("key", chat.key);
    io.field(1, "number", chat.number);
    io.field(2, "last_seq", chat.last_seq);
    io.field(3, "member_count", chat.member_count);
    io.field(4, "joinings", chat.joinings);
    io.field(5, "owner", chat.owner);
    io.field(6, "all_history", chat.all_history);
    io.field(7, "pins", chat.pins);
    io.field(8, "log", chat.log, store::OptionalNumbers<GroupLog>());
    io.field(9, "writers", chat.writers, store::NumberedValue<protocol::Writers::all, protocol::Writers::none>());
    io.field(10, "edits", chat.edits);
    io.field(11, "floor_seq", chat.floor);
    io.field(12, "floor_at", chat.floor_at);
    io.field(13, "announced_floor", chat.announced_floor);
    io.field(14, "keep_ms", chat.keep_ms);
    io.field(15, "chore_at", chat.chore_at);
    io.field(16, "chore_keep_ms", chat.chore_keep_ms);
    io.field(17, "imported_seq", chat.imported_seq);
    io.field(18, "deleting", chat.deleting);
    io.field(19, "dismissed_to", chat.dismissed_to);
    io.field(20, "bodies_erased_to", chat.bodies_erased_to);
  }
};

struct Member {
  std::string user;
  std::uint64_t joining = 0;     ///< the chat's count of joinings at this one: the lowest has stood longest
  std::uint64_t joined_pos = 0;  ///< the user's inbox head just before joining
  std::uint64_t first_seq = 1;   ///< the first message that this member may see, unless it has expired
  std::uint64_t read_seq = 0;
  std::uint64_t delivered_seq = 0;
  std::uint64_t unread = 0;
  std::uint64_t last_pos = 0;  ///< orders the user's chat list; 0 keeps the chat off it
  bool muted = false;
  bool has_written = false;
  bool unsorted = false;           ///< the chat is on the user's list as an UnsortedChat, and not as a SortedChat
  std::optional<LogPlace> place;   ///< in a large group
  bool moderator = false;          ///< GroupProfile::moderators lists those who are
  bool has_mentions = false;       ///< there is an UnreadMentions row
  std::uint64_t cleared_from = 0;  ///< what `first_seq` was before the member's first `clear`; 0 if there was none

  /// No message up to this one counts as unread: it has been read, or cleared.
  [[nodiscard]] std::uint64_t unread_after() const { return std::max(read_seq + 1, first_seq) - 1; }

  bool operator==(const Member&) const = default;

  static constexpr store::Table table{.name = "members",
                                      .code = 'm',
                                      .holds = "its members",
                                      .owner = {"chat"},
                                      .untagged_fields = 9,
                                      .locked_by = &Chat::table,
                                      .is_packed = true};
  static void describe(auto& io, auto& member) {
    io.key("user_id", member.user);
    io.field(1, "joining", member.joining);
    io.field(2, "joined_pos", member.joined_pos);
    io.field(3, "first_seq", member.first_seq);
    io.field(4, "read_seq", member.read_seq);
    io.field(5, "delivered_seq", member.delivered_seq);
    io.field(6, "unread", member.unread);
    io.field(7, "last_pos", member.last_pos);
    io.field(8, "muted", member.muted);
    io.field(9, "has_written", member.has_written);
    io.field(10, "unsorted", member.unsorted);
    io.field(11, "place", member.place, store::OptionalNumbers<LogPlace>());
    io.field(12, "moderator", member.moderator);
    io.field(13, "has_mentions", member.has_mentions);
    io.field(14, "cleared_from", member.cleared_from);
  }
};

/// These two are the chats on the owner's chat list; chat_list.hpp says why there are two kinds.
struct UnsortedChat {
  ChatKey chat;

  static constexpr store::Table table{
      .name = "unsorted_chats", .code = 's', .holds = "the chat list", .owner = {"user_id"}, .locked_by = &User::table};
  static void describe(auto& io, auto& listed) { io.key("chat", listed.chat); }
};

struct SortedChat {
  /// Member::last_pos with its bits inverted, so that the latest comes first. SQL shows it as -1 - last_pos.
  std::uint64_t rank = 0;
  ChatKey chat;

  static constexpr store::Table table{.name = "chat_lists",
                                      .code = 'r',
                                      .holds = "the chat list",
                                      .owner = {"user_id"},
                                      .untagged_fields = 1,
                                      .locked_by = &User::table};
  static void describe(auto& io, auto& listed) {
    io.key("rank", listed.rank);
    io.field(1, "chat", listed.chat, store::WholeRecord());
  }
};

/// A chat that the owner was ever in or wrote to.
struct Link {
  ChatKey chat;
  bool has_written = false;       ///< it is set only for one who is no member, since Member says so for the others
  std::uint64_t chat_number = 0;  ///< of a group; 0 in a link from format 1

  /// False for a group that has taken the id of a deleted one.
  [[nodiscard]] bool leads_to(const Chat& record) const { return chat_number == 0 || chat_number == record.number; }

  static constexpr store::Table table{.name = "links",
                                      .code = 'l',
                                      .holds = "the list of chats that `user.delete` goes through",
                                      .owner = {"user_id"},
                                      .locked_by = &User::table};
  static void describe(auto& io, auto& link) {
    io.key("chat", link.chat);
    io.field(1, "has_written", link.has_written);
    io.field(2, "chat_number", link.chat_number);
  }
};

}  // namespace bida::chat
