#pragma once

// Who may learn that a user is typing or online. Nothing here changes the state.

#include <map>
#include <string>
#include <vector>

#include "chat/access.hpp"

namespace bida::chat {

/// The users who may be told that `typist` is typing in `chat`: none if the typist may not say so.
std::vector<std::string> typing_audience(State& state, const std::string& typist, const protocol::ChatName& chat);

/// Answers who may see whose presence, remembering what it has read on the way.
class PresenceRule {
 public:
  explicit PresenceRule(State& state) : state_(state) {}

  bool may_see(const std::string& watcher, const std::string& watched);

 private:
  const std::vector<ChatKey>& groups_of(const std::string& user);

  State& state_;
  std::map<std::string, std::vector<ChatKey>> groups_;
};

}  // namespace bida::chat
