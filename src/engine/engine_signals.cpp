// Typing and presence, and what other engines say. None of it is stored, and any of it may be lost.

#include <span>

#include "chat/people/signals.hpp"
#include "engine/engine.hpp"

namespace bida::engine {

using namespace model;
using namespace protocol;
using bus::Notice;

void Engine::hear(const Notice& notice, Now now) {
  switch (notice.kind) {
    case Notice::Kind::wake:
      return wake(notice.user);
    case Notice::Kind::wake_all:
      head_check_due_ = Instant();
      return;
    case Notice::Kind::typing:
      return show_typing(notice);
    case Notice::Kind::relations:
      return presence_.relations_changed(notice.user, connections_);
    case Notice::Kind::ask:
    case Notice::Kind::presence:
      return presence_.hear(notice, now.steady);
  }
}

void Engine::relay_typing(const std::vector<const Taken*>& typists) {
  std::vector<std::vector<std::string>> audiences(typists.size());
  const auto find_audiences = [&](chat::State& state, std::size_t begin, std::size_t end) {
    for (std::size_t index = begin; index < end; ++index) {
      const Taken& taken = *typists[index];
      audiences[index] = chat::typing_audience(state, taken.connection->user, std::get<Typing>(taken.call->what).chat);
    }
  };
  read_together(typists.size(), find_audiences, [&](std::size_t index) { audiences[index].clear(); });
  for (std::size_t index = 0; index < typists.size(); ++index) {
    const std::string& typist = typists[index]->connection->user;
    const auto& typing = std::get<Typing>(typists[index]->call->what);
    const ChatName as_others_name_it = typing.chat.is_group() ? typing.chat : ChatName{typing.chat.kind, typist};
    Notice notice{.kind = Notice::Kind::typing, .from = typist, .chat = as_others_name_it.str(), .on = typing.on};
    for (std::string& user : audiences[index]) {
      notice.user = std::move(user);
      show_typing(notice);
      if (shared()) bus_->tell_holders(notice);
    }
  }
}

void Engine::show_typing(const Notice& notice) {
  for (const Connection* connection : connections_.of(notice.user)) {
    if (!connection->device) continue;
    ObjectWriter frame("typing");
    frame.string("chat", notice.chat).string("from", notice.from).boolean("on", notice.on);
    replies_.push_back({connection->id, Signal{frame.take()}});
  }
}

void Engine::relations_changed(const std::string& user) {
  presence_.relations_changed(user, connections_);
  if (!shared()) return;
  const Notice notice{Notice::Kind::relations, user};
  bus_->tell_holders(notice);
  bus_->tell_watchers(notice);
}

void Engine::tell_presence() {
  std::vector<Presence::Check> checks = presence_.take_checks(connections_);
  const auto check_rights = [&](chat::State& state, std::size_t begin, std::size_t end) {
    chat::PresenceRule rule(state);
    for (Presence::Check& check : std::span(checks).subspan(begin, end - begin)) {
      check.may_see = rule.may_see(connections_.find(check.watcher)->user, check.user);
    }
  };
  read_together(checks.size(), check_rights, [&](std::size_t index) { checks[index].may_see = false; });
  for (const Presence::Check& check : checks) presence_.tell(check, replies_);
}

}  // namespace bida::engine
