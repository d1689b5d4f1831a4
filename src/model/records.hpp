#pragma once

// What every store keeps. The chat rules give these fields their meaning; a store only saves and finds them.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/name.hpp"
#include "protocol/error.hpp"
#include "protocol/names.hpp"

namespace bida::model {

/// A chat's name as the store has it, the same for every reader. A group's starts with `group:`.
using ChatKey = std::string;
/// Names a body: the JSON fields of an event that many inboxes share, stored once. 0 is none.
using BodyId = std::uint64_t;

/// A user who has never been seen has the default record.
struct User {
  protocol::Cursor head;        ///< the inbox's last event
  protocol::Cursor floor;       ///< the last event that retention dropped
  std::uint64_t oldest_at = 0;  ///< the `at` of the event after `floor`
  std::uint64_t acked_pos = 0;  ///< acknowledgements up to here have become `delivered` receipts
  std::uint64_t unread = 0;     ///< over all chats that are not muted
  std::uint64_t blocks = 0;
  std::string highest_id;  ///< the highest UUIDv7 that this user has used as a request id
  bool banned = false;
  bool deleting = false;
  std::uint64_t revoked_at = 0;  ///< tokens that were issued up to this time are refused; 0 if none are

  bool operator==(const User&) const = default;
};

/// Stores keep these numbers: add at the end.
enum class EventType : std::uint8_t {
  message,
  edited,
  recalled,
  reacted,
  read,
  delivered,
  members,
  group,
  blocked,
  muted,
  invalidated,
};

struct Event {
  EventType type = EventType::message;
  std::string fields;  ///< the JSON fields after `chat`, unless they are in `body`
  BodyId body = 0;
  std::uint64_t seq = 0;  ///< of a message
  Name from;              ///< of a message
  Name chat;              ///< as the inbox's owner names it; empty if the event is about no chat
  std::uint64_t pos = 0;
  std::uint64_t at = 0;
};

struct Chat {
  std::uint64_t number = 0;  ///< keys its messages; a chat that is deleted and begun again gets a new one
  std::uint64_t last_seq = 0;
  std::uint64_t member_count = 0;
  std::uint64_t joinings = 0;
  std::string owner;
  bool all_history = false;

  bool operator==(const Chat&) const = default;
};

/// Kept apart from Chat, which changes with every message.
struct GroupProfile {
  std::optional<std::string> name;
  std::optional<std::string> data;

  bool operator==(const GroupProfile&) const = default;
};

struct Member {
  std::string user;
  std::uint64_t joining = 0;     ///< the chat's count of joinings at this one: the lowest has stood longest
  std::uint64_t joined_pos = 0;  ///< the user's inbox head just before joining
  std::uint64_t first_seq = 1;   ///< the first message that this member may see
  std::uint64_t read_seq = 0;
  std::uint64_t delivered_seq = 0;
  std::uint64_t unread = 0;
  std::uint64_t last_pos = 0;  ///< orders the user's chat list; 0 keeps the chat off it
  bool muted = false;
  bool has_written = false;

  bool operator==(const Member&) const = default;
};

struct Reaction {
  std::string emoji;
  std::string user;

  bool operator==(const Reaction&) const = default;
};

struct Message {
  std::uint64_t seq = 0;
  std::uint64_t at = 0;
  Name from;
  Name id;
  std::uint64_t reply_to = 0;
  bool system = false;
  bool recalled = false;
  std::vector<BodyId> bodies;  ///< as sent, then one for each edit
  std::vector<Reaction> reactions;
};

using RequestHash = std::array<char, 16>;

/// The first result of a write, which every repeat of its id gets again. It holds none of the request's content.
struct Verdict {
  RequestHash hash{};
  std::optional<protocol::ErrorCode> error;
  std::string detail;  ///< the fields of the `ok`, or the error's message
};

/// How far the erasing of one user has come.
struct Deletion {
  std::string user;
  ChatKey chat;                  ///< the chat being gone through
  std::uint64_t erased_seq = 0;  ///< its messages up to here are done
};

}  // namespace bida::model
