// What the server should hold and say, worked out from docs/protocol.md in the plainest way: everything in memory, one
// request at a time, counts made by counting. It shares no code with src/chat, src/engine or src/store.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "protocol/frame.hpp"
#include "protocol/json.hpp"
#include "world/plan.hpp"

namespace bida::sim {

struct KnownMessage {
  std::uint64_t seq = 0;
  std::uint64_t at = 0;
  std::string from;
  std::string id;
  std::uint64_t reply_to = 0;
  bool system = false;
  bool recalled = false;
  std::vector<protocol::Content> revisions;
  std::vector<std::pair<std::string, std::string>> reactions;  ///< emoji and user, oldest first

  [[nodiscard]] std::map<std::string, std::vector<std::string>> reactions_by_emoji() const;
};

/// Stands for the position, never pushed and so never saved, on which a deleted user's inbox ends.
inline constexpr std::string_view erasure_mark = "erased";

struct KnownEvent {
  std::string_view type;
  std::string fields;                  ///< JSON, unless they follow from `message`
  std::optional<std::size_t> message;  ///< in Reference::messages
  std::size_t rev = 0;
  std::string chat;  ///< as the inbox's owner names it
  std::uint64_t at = 0;
  std::uint64_t commit = 0;  ///< that made it; never used again, not even after a rollback
  std::uint64_t entry = 0;   ///< its place in a large group's log, if it comes from there
  // These three are set as it enters an inbox.
  std::uint64_t added_at = 0;
  std::uint64_t added_commit = 0;
  std::uint64_t history = 0;  ///< a hash of the inbox up to here
};

struct KnownEntry {
  KnownEvent event;
  std::uint64_t seq = 0;  ///< of the message that it is about, or 0
  std::vector<std::uint64_t> pins;
  std::vector<std::string> joiners;
};

struct KnownMember {
  std::uint64_t joining = 0;
  std::uint64_t joined_pos = 0;
  std::uint64_t first_seq = 1;
  std::uint64_t read_seq = 0;
  std::uint64_t delivered_seq = 0;
  std::uint64_t last_pos = 0;
  bool muted = false;
  std::uint64_t entries_had = 0;  ///< of a large group's log
};

struct KnownChat {
  std::string group;                  ///< its name; empty for a direct chat
  std::vector<std::size_t> messages;  ///< in Reference::messages, by seq
  std::map<std::string, KnownMember> members;
  std::set<std::string> involved;  ///< all who have been members, written or reacted
  protocol::GroupDetails details;
  bool all_history = false;
  std::vector<std::uint64_t> pins;
  bool is_large = false;
  std::vector<KnownEntry> log;  ///< with those that have expired
  std::uint64_t expired_entries = 0;
  std::uint64_t dropped_entries = 0;

  [[nodiscard]] std::string name_for(const std::string& reader) const;
  /// As JSON: an array, or null if that member can see none.
  [[nodiscard]] std::string pins_for(const std::string& reader) const { return pins_for(reader, pins); }
  [[nodiscard]] std::string pins_for(const std::string& reader, const std::vector<std::uint64_t>& pinned) const;
  [[nodiscard]] bool owes(const std::string& user) const {
    return members.contains(user) && members.at(user).entries_had < log.size();
  }
};

/// The first result of a write.
struct KnownVerdict {
  std::optional<protocol::ErrorCode> error;
  std::string fields;  ///< of the `ok`
  std::string content;
  std::uint64_t seq = 0;  ///< above 0 if it made a message
};

struct KnownUser {
  std::vector<KnownEvent> inbox;  ///< from pos 1, with those that have expired
  std::uint64_t floor = 0;
  std::uint64_t acked_pos = 0;
  std::map<std::string, KnownVerdict> verdicts;
  std::set<std::string> blocks;
  bool banned = false;
  bool deleting = false;
  bool deleted_again = false;    ///< while it was being deleted
  std::uint64_t revoked_at = 0;  ///< the latest time at which the user was deleted

  [[nodiscard]] protocol::Cursor cursor_at(std::uint64_t pos) const { return {pos, pos == 0 ? 0 : inbox[pos - 1].at}; }
  [[nodiscard]] std::uint64_t history_at(std::uint64_t pos) const { return pos == 0 ? 0 : inbox[pos - 1].history; }
  /// Whether the event there is an entry of a log, and older than some other event in front of it.
  [[nodiscard]] bool came_late(std::uint64_t pos) const;
};

/// One history of the store. A copy of it is a backup.
struct Reference {
  static std::string key_of(const std::string& chat, const std::string& reader);
  [[nodiscard]] const KnownUser& user(const std::string& id) const;
  [[nodiscard]] const KnownChat* chat(const std::string& name, const std::string& reader) const;
  [[nodiscard]] const KnownVerdict* verdict(const std::string& user_id, const std::string& request_id) const;
  [[nodiscard]] const KnownMessage& message(const KnownChat& in, std::uint64_t seq) const;
  [[nodiscard]] std::uint64_t unread(const KnownChat& in, const std::string& reader) const;
  [[nodiscard]] std::uint64_t unread_total(const std::string& reader) const;
  /// The user's chat list, in its order.
  [[nodiscard]] std::vector<const KnownChat*> chat_list(const std::string& reader) const;
  /// Whether any large group has events that are not in the user's inbox yet.
  [[nodiscard]] bool is_owed(const std::string& user_id) const;
  /// Whether the event at `pos` has been dropped from its group's log.
  [[nodiscard]] bool is_dropped(const std::string& user_id, std::uint64_t pos) const;
  /// `not_found` if the chat is closed to that user.
  [[nodiscard]] std::optional<protocol::ErrorCode> bars(const protocol::ChatName& name, const std::string& actor,
                                                        bool admin) const;

  /// `as_first_told` keeps content that has been recalled since.
  [[nodiscard]] std::string event_frame(const std::string& user_id, std::uint64_t pos,
                                        bool as_first_told = false) const;
  [[nodiscard]] protocol::StreamStart start(const std::string& user_id, const protocol::After& after) const;

  std::map<std::string, KnownUser> users;
  std::map<std::string, KnownChat> chats;
  std::vector<KnownMessage> messages;
  std::uint64_t joinings = 0;
};

/// Who a request acts as.
struct Acting {
  Acting(const std::string& caller, const protocol::Request& request)
      : user(request.as.empty() ? caller : request.as), admin(caller == admin_user && request.as.empty()) {}

  std::string user;
  bool admin;
};

/// Whether the caller's role alone refuses it, so that no verdict is kept.
bool beyond_role(const std::string& caller, const protocol::Request& request);

void write_content(protocol::ObjectWriter& out, const protocol::Content& content);
void write_details(protocol::ObjectWriter& out, const protocol::GroupDetails& details);
/// Whether two JSON texts differ at most in the order of their keys.
bool same_json(std::string_view a, std::string_view b);

}  // namespace bida::sim
