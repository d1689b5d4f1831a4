// Calls and replies. engine_referee_commit.cpp has the commits.

#include "oracle/engine_referee.hpp"

#include <algorithm>

#include "oracle/answers.hpp"

namespace bida::sim {

void EngineReferee::on_call(const model::Call& call) {
  if (const auto* open = std::get_if<model::Open>(&call.what)) {
    connections_[call.connection] = {open->caller.user, open->caller.token_issued_at.value(), open->after};
    note_right_starts();
  }
  const auto found = connections_.find(call.connection);
  if (found == connections_.end()) return;
  Watched& connection = found->second;
  Stream& stream = oracle_.stream(call.connection);
  if (const auto* request = std::get_if<protocol::Request>(&call.what)) {
    on_request(stream, connection, *request);
    connection.asked.push_back({*request, ++arrivals_});
  } else if (std::holds_alternative<model::AskHead>(call.what) || std::holds_alternative<protocol::Watch>(call.what)) {
    connection.asked.emplace_back();
  } else if (const auto* fetch = std::get_if<model::Fetch>(&call.what)) {
    on_fetch(stream, connection, *fetch);
  } else if (const auto* ack = std::get_if<protocol::Ack>(&call.what)) {
    stream.acked_pos = ack->pos;
    on_ack(stream, connection.user, ack->pos);
  } else if (std::holds_alternative<model::Close>(call.what)) {
    connection.closed = true;
  }
}

void EngineReferee::on_request(const Stream& stream, const Watched& connection, const protocol::Request& request) {
  std::size_t unanswered = 1;
  for (const Asked& asked : connection.asked) unanswered += asked.request ? 1 : 0;
  require(unanswered <= world_.plan.limits().unanswered_requests, "rule 7: too many unanswered requests");
  if (stream.abandoned) world_.reach(Path::abandoned_request_arrived);
  for (Unsettled& write : *stream.outbox) {
    if (write.id == request.id && std::exchange(write.reached_engine, true)) world_.reach(Path::request_sent_again);
  }
}

void EngineReferee::on_fetch(const Stream& stream, Watched& connection, const model::Fetch& fetch) {
  const std::uint64_t acked_pos = std::max(stream.acked_pos, stream.start.cursor.pos);
  require(fetch.after_pos + fetch.max_events <= acked_pos + world_.plan.limits().window_events,
          "rule 7: a connection would have more events unacknowledged than its window allows");
  const bool went_back = fetch.after_pos == acked_pos && acked_pos < connection.fetch.after_pos;
  if (went_back) world_.reach(Path::pushed_again);
  connection.fetch = fetch;
  connection.fetching = true;
  connection.behind_since = no_time;
  connection.notified |= fetch.after_pos < oracle_.seen_by(stream).user(connection.user).inbox.size();
}

void EngineReferee::on_ack(const Stream& stream, const std::string& user, std::uint64_t pos) {
  if (stream.era != oracle_.era()) return;
  std::uint64_t& acked_pos = oracle_.present().users[user].acked_pos;
  acked_pos = std::max(acked_pos, pos);
}

void EngineReferee::on_notification(const std::string& user) {
  for (auto& [id, connection] : connections_) connection.notified |= connection.user == user;
}

bool EngineReferee::is_revoked(const Watched& connection) const {
  return connection.token_issued_at <= oracle_.present().user(connection.user).revoked_at;
}

// A connection may open before, between or after the commits of one step.
void EngineReferee::note_right_starts() {
  for (auto& [id, connection] : connections_) {
    if (connection.opened) continue;
    Stream& stream = oracle_.stream(id);
    stream.era = oracle_.era();
    connection.right_starts.push_back(oracle_.present().start(connection.user, connection.after));
    if (!connection.right_starts.back().reset) on_ack(stream, connection.user, connection.after.cursor.pos);
  }
}

void EngineReferee::on_replies(const std::vector<model::Reply>& replies, bool store_failed) {
  for (const model::Reply& reply : replies) {
    const auto found = connections_.find(reply.connection);
    require(found != connections_.end(), "rule 5: connection ", reply.connection, " got a reply after its bye");
    Stream& stream = oracle_.stream(reply.connection);
    std::visit(
        [&](const auto& what) {
          if constexpr (std::is_same_v<decltype(what), const protocol::Bye&>) {
            if (!store_failed) check_bye(found->second, what);
            connections_.erase(found);
          } else {
            check(stream, found->second, what);
          }
        },
        reply.what);
  }
  if (!store_failed) return;
  forget_closed_connections();
  require(connections_.empty(), "rule 5: a connection outlived a failure of the store");
  if (!replies.empty()) world_.reach(Path::connections_ended_by_failure);
}

void EngineReferee::forget_closed_connections() {
  std::erase_if(connections_, [](const auto& entry) { return entry.second.closed; });
}

void EngineReferee::check_nobody_is_left_waiting() {
  constexpr Millis cost_of_lost_notification_ms = 5'000;
  for (auto& [id, connection] : connections_) {
    const std::uint64_t head = oracle_.seen_by(oracle_.stream(id)).user(connection.user).inbox.size();
    if (!connection.fetching || connection.fetch.after_pos >= head) continue;
    connection.behind_since = std::min(connection.behind_since, world_.now());
    require(world_.now() - connection.behind_since <= cost_of_lost_notification_ms, "rule 3: ", connection.user,
            " was left waiting for an event that is stored");
  }
}

void EngineReferee::check(Stream& stream, Watched& connection, const model::Opened& opened) {
  const protocol::StreamStart& start = opened.start;
  const auto matches = [&](const protocol::StreamStart& right) {
    return start.cursor == right.cursor && start.head == right.head && start.reset == right.reset;
  };
  if (std::none_of(connection.right_starts.begin(), connection.right_starts.end(), matches)) {
    violated("a stream of ", connection.user, " starts at ", protocol::start_fields(start), " but should start at ",
             protocol::start_fields(connection.right_starts.back()));
  }
  stream.start = start;
  connection.opened = true;
  if (connection.after.kind != protocol::After::Kind::cursor) return;
  if (start.reset == protocol::Reset::expired) {
    world_.reach(Path::reset_expired);
  } else if (start.reset) {
    world_.reach(connection.after.cursor.pos > start.head ? Path::reset_past_head : Path::reset_by_at);
  } else if (start.cursor.pos < start.head) {
    world_.reach(Path::caught_up_from_cursor);
  }
}

void EngineReferee::check(Stream& stream, Watched& connection, const model::Answer& answer) {
  require(!connection.asked.empty(), "an answer to nothing: ", answer.frame);
  const Asked asked = std::move(connection.asked.front());
  connection.asked.pop_front();
  if (!asked.request) return;
  require(stream.era == oracle_.era(), "rule 5: a connection was answered across a rollback");
  check_answer(world_, oracle_.present(), connection.user, *asked.request, asked.decided, answer.frame);
}

void EngineReferee::check(Stream& stream, Watched& connection, const model::Events& events) {
  const Reference& known = oracle_.present();
  const KnownUser& user = known.user(connection.user);
  connection.fetching = false;
  std::uint64_t pos = connection.fetch.after_pos;
  require(stream.era == oracle_.era(), "rule 5: a connection got events across a rollback");
  require(!is_revoked(connection), "events were pushed to a revoked token of ", connection.user);
  require(pos >= user.floor, "an event that has expired was pushed to ", connection.user);
  require(events.sizes.size() <= connection.fetch.max_events &&
              (events.sizes.size() == 1 || events.frames.size() <= connection.fetch.max_bytes),
          "rule 7: more events came than were asked for");
  std::string_view rest = events.frames;
  for (const std::uint32_t size : events.sizes) {
    const std::string_view frame = rest.substr(0, size);
    rest.remove_prefix(std::min<std::size_t>(size + 1, rest.size()));
    require(++pos <= user.inbox.size(), "rule 2: an event was pushed before it was durable: ", frame);
    const std::string expected = known.event_frame(connection.user, pos);
    require(same_json(frame, expected), "a wrong event for ", connection.user, "\n  got      ", frame, "\n  expected ",
            expected);
    world_.reach(Path::events_checked);
    const auto& message = user.inbox[pos - 1].message;
    if (message && known.messages[*message].recalled) world_.reach(Path::recalled_event_replayed);
  }
  if (!std::exchange(connection.notified, false)) world_.reach(Path::found_without_notification);
  if (pos == stream.acked_pos + world_.plan.limits().window_events) world_.reach(Path::window_filled);
}

void EngineReferee::check(Stream& /*stream*/, Watched& connection, const model::Signal& signal) {
  const protocol::Json frame = protocol::Json::parse(signal.frame).value();
  if (frame["type"].string() == "presence") return world_.reach(Path::presence_told);
  world_.reach(Path::typing_relayed);
  // What has come over the bus was decided on an earlier state.
  if (world_.plan.nodes > 1) return;
  const Reference& known = oracle_.present();
  const std::string typist(frame["from"].string());
  const KnownChat* chat = known.chat(std::string(frame["chat"].string()), connection.user);
  require(chat != nullptr && chat->members.contains(connection.user) && chat->members.contains(typist) &&
              !known.user(connection.user).blocks.contains(typist),
          connection.user, " should not have been told ", signal.frame);
}

void EngineReferee::check_bye(const Watched& connection, const protocol::Bye& bye) {
  if (bye.code == protocol::ByeCode::revoked) {
    require(is_revoked(connection) && bye.wipe, "a good token of ", connection.user, " was called revoked");
    world_.reach(Path::bye_revoked);
  }
  if (bye.code != protocol::ByeCode::unavailable || !connection.opened) return;
  require(connection.fetch.after_pos < oracle_.present().user(connection.user).floor,
          "a connection was ended for no reason: ", bye.message);
  world_.reach(Path::bye_overtaken_by_retention);
}

}  // namespace bida::sim
