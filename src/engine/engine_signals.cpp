// Typing and presence, and what other engines say. None of it is stored, and any of it may be lost.

#include "chat/signals.hpp"
#include "chat/touches.hpp"
#include "engine/engine.hpp"

namespace bida::engine {

using namespace model;
using namespace protocol;
using bus::Notice;

namespace {

store::Want wants_much(std::size_t /*index*/) {
  return {store::Want::Kind::query};
}

}  // namespace

void Engine::hear(const Notice& notice, Now now) {
  switch (notice.kind) {
    case Notice::Kind::look:
      return look_at(notice.user);
    case Notice::Kind::look_at_all:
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

std::vector<std::vector<std::string>> Engine::find_audiences(const std::vector<const Taken*>& typists) {
  std::vector<std::vector<std::string>> audiences;
  store_.read(1, wants_much, [&](Source& source, std::size_t) {
    Touches touches;
    for (const Taken* taken : typists) {
      chat::add_typing_touches(touches, taken->connection->user, std::get<Typing>(taken->call->what).chat);
    }
    source.prefetch(touches);
    chat::State state(source, 0);
    for (const Taken* taken : typists) {
      audiences.push_back(
          chat::typing_audience(state, taken->connection->user, std::get<Typing>(taken->call->what).chat));
    }
  });
  return audiences;
}

void Engine::relay_typing(const std::vector<const Taken*>& typists) {
  if (typists.empty()) return;
  std::vector<std::vector<std::string>> audiences;
  if (meets_damage([&] { audiences = find_audiences(typists); })) {
    if (typists.size() == 1) return;
    for (const Taken* taken : typists) relay_typing({taken});
    return;
  }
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
  if (!presence_.has_work()) return;
  std::vector<Reply> signals;
  const auto tell = [&](bool prefetch) {
    store_.read(1, wants_much, [&](Source& source, std::size_t) {
      if (prefetch) source.prefetch(presence_.touches_of_next_step(connections_));
      presence_.tell(source, connections_, signals);
    });
  };
  // Without the prefetch, each attempt gets past at least one watch.
  if (meets_damage([&] { tell(shared()); })) meets_damage([&] { tell(false); });
  for (Reply& signal : signals) replies_.push_back(std::move(signal));
}

}  // namespace bida::engine
