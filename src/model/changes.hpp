#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/hook.hpp"
#include "model/records.hpp"

namespace bida::model {

/// All that one batch changed, to be committed as one. A record appears once, in its final form.
struct Changes {
  struct OfUser {
    std::string id;
    User record;
    std::uint64_t old_floor_pos = 0;  ///< events above it, up to the new floor, are dropped
    std::vector<Event> events;        ///< new ones, ascending
  };
  struct OfChat {
    ChatKey key;
    std::optional<Chat> record;  ///< nothing removes it
  };
  struct OfMember {
    ChatKey chat;
    std::string user;
    std::optional<Member> record;  ///< nothing removes it
    std::uint64_t old_last_pos = 0;
  };
  struct OfMessages {
    std::uint64_t chat_number = 0;
    std::vector<Message> added;  ///< ascending
    std::vector<Message> changed;
  };
  struct DroppedMessages {
    std::uint64_t chat_number = 0;
    std::uint64_t after_seq = 0;
    std::uint64_t last_seq = 0;
  };
  struct OfVerdict {
    Name user;
    Name id;
    Verdict record;
    bool highest = false;  ///< its id was the user's highest UUIDv7, so such verdicts come in ascending order
  };
  using Pair = std::pair<std::string, std::string>;

  std::vector<OfUser> users;
  std::vector<OfChat> chats;
  std::map<ChatKey, GroupProfile> profiles;
  std::vector<OfMember> members;
  std::vector<OfMessages> messages;
  std::vector<DroppedMessages> dropped_messages;
  std::vector<std::pair<BodyId, std::string>> bodies;  ///< new ones, ascending
  /// Bodies to overwrite, perhaps among the new ones. What they held must leave every cache, and in time the disk.
  std::map<BodyId, std::string> erased_bodies;
  std::vector<OfVerdict> verdicts;
  std::map<Pair, bool> links;   ///< (user, chat): whether it is there
  std::map<Pair, bool> blocks;  ///< (blocker, user): whether it is there
  std::map<std::string, std::optional<Deletion>> deletions;
  std::vector<Hook> hooks;  ///< new ones, in order
  std::vector<HookKey> finished_hooks;

  [[nodiscard]] bool empty() const {
    return users.empty() && chats.empty() && profiles.empty() && members.empty() && messages.empty() &&
           dropped_messages.empty() && bodies.empty() && erased_bodies.empty() && verdicts.empty() && links.empty() &&
           blocks.empty() && deletions.empty() && hooks.empty() && finished_hooks.empty();
  }
};

}  // namespace bida::model
