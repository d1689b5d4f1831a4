// The connections that follow profiles and streamed replies. None of it is stored.

#include "engine/engine.hpp"

namespace bida::engine {

using namespace model;
using namespace protocol;

void Engine::prepare_for_query(Connection& connection, const Call& call) {
  connection.may_have_lost_rights = false;
  if (connection.device && query_in<Profiles>(call) != nullptr) profile_followers_.begin_query(connection.id);
}

void Engine::answer_and_follow(Connection& connection, const AnswerReading& reading, Answer answer, Now now) {
  const std::optional<chat::OpenStream>& stream = reading.findings.stream;
  if (const auto* piece = query_in<Stream>(reading.call); piece != nullptr && stream) {
    answer.extra_cost = streams_.write(*stream, *piece, now.steady);
    stream_timeouts_.note_piece(*stream, now);
  }
  reply(connection, std::move(answer));
  if (!connection.device) return;

  if (query_in<Profiles>(reading.call) != nullptr) {
    show_profile_news(profile_followers_.end_query(connection.id, reading.findings.profiles));
  } else if (const auto* follow = query_in<StreamFollow>(reading.call); follow != nullptr && stream) {
    const chat::Actor actor = *chat::actor_of(connection.caller, std::get<Request>(reading.call.what).as);
    show_pieces(
        streams_.follow(connection.id, {stream->id, actor, follow->chat}, connection.may_have_lost_rights, now.steady));
  }
}

// There is one such frame at most for each profile that the connection has asked for, and no later one makes up for it.
void Engine::show_profile_news(ProfileFollowers::Frames&& frames) {
  for (auto& [id, frame] : frames)
    reply(*connections_.find(id), Signal{.frame = std::move(frame), .may_be_dropped = false});
}

void Engine::show_pieces(Streams::Frames&& frames) {
  for (auto& [id, frame] : frames) reply(*connections_.find(id), Signal{std::move(frame)});
}

void Engine::serve_followers(Now now) {
  show_profile_news(profile_followers_.sweep(now.steady));
  show_pieces(streams_.take_frames(now.steady));
}

void Engine::recheck_follows(const std::string& user) {
  for (Connection* connection : connections_.of(user)) {
    connection->may_have_lost_rights = true;
    streams_.doubt(connection->id);
  }
}

void Engine::conclude(Connection& connection, FollowReading& reading, Now /*now*/) {
  show_pieces(streams_.end_check(connection.id, reading.ended));
}

}  // namespace bida::engine
