#include "chat/decide.hpp"
#include "chat/inbox.hpp"
#include "chat/signals.hpp"
#include "engine/engine.hpp"

namespace bida::engine {

using namespace model;
using namespace protocol;
using namespace std::chrono_literals;

namespace {

/// Keeps a crowd of devices that are catching up from holding back the next commit.
constexpr std::size_t bytes_per_read = 4 * mib;
constexpr auto head_check_period = 5s;

Bye banned_bye() {
  return {ByeCode::banned, "this user is banned"};
}

}  // namespace

void Engine::open(ConnectionId id, Open& call, Now now) {
  const auto actor = chat::actor_of(call.caller, call.as);
  // Added before the store is asked anything, so that a failure ends this connection too.
  const Connection& connection =
      connections_.add({id, std::move(call.caller), actor ? actor->user : std::string(), call.device});
  if (bus_ != nullptr && connections_.of(connection.user).size() == 1) bus_->follow(connection.user);
  const User caller = store_.user(connection.caller.user);
  if (caller.banned) return end(connection, banned_bye());
  const User user = call.as.empty() ? caller : store_.user(connection.user);
  if (!actor || user.banned) {
    const Error error = actor ? Error{ErrorCode::forbidden, "this user is banned"} : actor.error();
    replies_.push_back({id, chat::refusal({}, error)});
    return close(connection);
  }

  const StreamStart start = chat::find_start(store_, connection.user, user, call.after);
  const bool acknowledges = call.after.kind == After::Kind::cursor && !start.reset && call.as.empty();
  if (acknowledges && start.cursor.pos > user.acked_pos) upkeep_.note_ack(connection.user, start.cursor.pos, now);
  if (connection.device) presence_.status_changed(connection.user);
  replies_.push_back({id, Opened{start}});
}

void Engine::finish(Taken& taken, Now now) {
  const ConnectionId id = taken.call.connection;
  const Connection* connection = connections_.find(id);
  if (connection == nullptr) return;
  auto& what = taken.call.what;
  if (taken.answer) {
    replies_.push_back({id, std::move(*taken.answer)});
  } else if (const auto* request = std::get_if<Request>(&what)) {
    if (std::holds_alternative<Write>(request->action) || store_.user(connection->caller.user).banned) {
      return end(*connection, banned_bye());
    }
    replies_.push_back({id, chat::answer_query(store_, options_.policy, connection->caller, *request)});
  } else if (const auto* ack = std::get_if<Ack>(&what)) {
    upkeep_.note_ack(connection->user, ack->pos, now);
  } else if (std::holds_alternative<AskHead>(what)) {
    replies_.push_back({id, Answer{.head = store_.user(connection->user).head.pos}});
  } else if (const auto* typing = std::get_if<Typing>(&what)) {
    relay_typing(*connection, *typing);
  } else if (const auto* watch = std::get_if<Watch>(&what)) {
    presence_.watch(id, watch->users);
    replies_.push_back({id, Answer{}});
  } else {
    close(*connection);
  }
}

void Engine::relay_typing(const Connection& typist, const Typing& typing) {
  chat::State state(store_, 0);
  const ChatName as_others_name_it = typing.chat.is_group() ? typing.chat : ChatName{typing.chat.kind, typist.user};
  ObjectWriter fields("typing");
  fields.string("chat", as_others_name_it.str()).string("from", typist.user).boolean("on", typing.on);
  const std::string frame = fields.take();
  for (const std::string& user : chat::typing_audience(state, typist.user, typing.chat)) {
    for (const Connection* connection : connections_.of(user)) {
      if (connection->device) replies_.push_back({connection->id, Signal{frame}});
    }
  }
}

void Engine::look_at(const std::string& user) {
  for (Connection* connection : connections_.of(user)) connections_.wake(*connection);
}

void Engine::read(Now now) {
  if (trouble_) return;
  if (now.steady >= head_check_due_) {
    for (const std::string& user : connections_.users()) look_at(user);
    head_check_due_ = now.steady + head_check_period;
  }
  guarded(now, [&] {
    for (std::size_t bytes = 0; bytes < bytes_per_read;) {
      Connection* connection = connections_.next_woken();
      if (connection == nullptr) break;
      bytes += serve(*connection);
    }
    if (presence_.has_work()) presence_.tell(store_, connections_, replies_);
  });
}

// Live push and catch-up are this one path. Gives the bytes read.
std::size_t Engine::serve(Connection& connection) {
  const User user = store_.user(connection.user);
  if (user.banned) {
    end(connection, banned_bye());
  } else if (connection.fetch && connection.fetch->after_pos < user.floor.pos) {
    end(connection, {ByeCode::unavailable, "events that this device has not saved have expired; connect again"});
  } else if (connection.fetch && connection.fetch->after_pos < user.head.pos) {
    Events events = chat::read_events(store_, connection.user, user, *connection.fetch);
    const std::size_t bytes = events.frames.size();
    connection.fetch.reset();
    replies_.push_back({connection.id, std::move(events)});
    return bytes;
  }
  return 0;
}

void Engine::end(const Connection& connection, Bye bye) {
  replies_.push_back({connection.id, std::move(bye)});
  close(connection);
}

void Engine::close(const Connection& connection) {
  if (connection.device) {
    presence_.watch(connection.id, {});
    presence_.status_changed(connection.user);
  }
  if (bus_ != nullptr && connections_.of(connection.user).size() == 1) bus_->unfollow(connection.user);
  connections_.remove(connection.id);
}

}  // namespace bida::engine
