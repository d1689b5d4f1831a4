#pragma once

// Whether two users have a chat in common. That decides who may see whose profile and presence, and with
// `--direct-chats shared` who may write to whom.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "chat/rules.hpp"

namespace bida::chat {

/// Answers such questions for one user, remembering what it has read on the way.
class Acquaintances {
 public:
  Acquaintances(State& state, std::string user) : state_(state), user_(std::move(user)) {}

  /// Whether both are in a group in which the user may see the other.
  bool sees_in_a_group(const std::string& other);
  /// That, or the user has a chat in which the other has written, or a direct chat with them that has a message.
  bool knows(const std::string& other);

 private:
  /// The groups that someone was ever in or wrote to, in ascending order. Nothing if they are too many.
  using Groups = std::optional<std::vector<ChatKey>>;

  Groups groups_of(const std::string& user);
  /// Those of such groups that both have.
  std::vector<ChatKey> groups_in_common(const std::string& other);
  bool sees_in(ChatState& group, const std::string& other);
  bool has_written_in(ChatState& group, const std::string& other);

  State& state_;
  std::string user_;
  std::optional<Groups> own_groups_;  ///< once they have been read
};

/// The refusal for an actor who may not send the first message of a direct chat with `other`.
std::optional<protocol::Error> check_may_begin_chat(const Context& context, const std::string& other);

}  // namespace bida::chat
