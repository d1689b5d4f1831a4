#pragma once

// Who may learn that a user is typing or online. Nothing here changes the state.

#include <string>
#include <vector>

#include "chat/people/acquaintance.hpp"

namespace bida::chat {

/// The users who may be told that `typist` is typing in `chat`: none if the typist may not say so.
std::vector<std::string> typing_audience(State& state, const std::string& typist, const protocol::ChatName& chat);

/// Answers whose presence one watcher may see, remembering what it has read on the way.
class PresenceRule {
 public:
  PresenceRule(State& state, const std::string& watcher) : state_(state), watcher_(watcher), known_(state, watcher) {}

  bool may_see(const std::string& watched);

 private:
  State& state_;
  std::string watcher_;
  Acquaintances known_;
};

}  // namespace bida::chat
