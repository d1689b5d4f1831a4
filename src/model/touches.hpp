#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/changes.hpp"

namespace bida::model {

/// What some work is likely to read, so that a store across a network can lock it in order and fetch it all at once. It
/// may hold repeats. What it leaves out is locked and fetched when it is read, which is as safe, and slower.
struct Touches {
  struct OfChat {
    ChatKey key;
    /// Its members, and their users, are touched too if there are no more than this.
    std::uint64_t max_members = 0;
  };
  struct OfMessage {
    ChatKey chat;
    std::uint64_t seq = 0;
  };
  struct OfInbox {
    std::string user;
    std::uint64_t after_pos = 0;
    std::uint64_t count = 0;
  };

  std::vector<OfChat> chats;
  std::vector<std::string> users;
  /// The chat or user that each of these starts with is among those above.
  std::vector<Changes::Pair> members;   ///< (chat, user)
  std::vector<Changes::Pair> verdicts;  ///< (user, request id)
  std::vector<Changes::Pair> blocks;    ///< (blocker, user)
  std::vector<OfMessage> messages;
  std::vector<OfInbox> inboxes;
  std::vector<std::string> chat_lists;  ///< users, for Source::recent_chats()
  std::vector<BodyId> bodies;

  [[nodiscard]] bool empty() const { return chats.empty() && users.empty(); }
};

}  // namespace bida::model
