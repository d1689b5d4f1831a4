#include "oracle/follow_referee.hpp"

namespace bida::sim {
namespace {

/// A node of a cluster that has lost a notice finds out by itself within 5 s, and its readings may rest after that.
constexpr Millis cluster_grace_ms = 7'000;
constexpr Millis profile_news_ms = 1'000;
constexpr Millis piece_delivery_ms = 10;

}  // namespace

void FollowReferee::on_profiles_given(const protocol::Json& answer) {
  for (const protocol::Json& profile : answer["profiles"].items()) {
    profiles_[std::string(profile["user"].string())] = {profile.dump()};
  }
}

void FollowReferee::check_profile_news(const protocol::Json& frame) {
  if (frame["users"].is_null()) {
    profiles_.clear();
    return world_.reach(Path::all_profiles_outdated);
  }
  for (const protocol::Json& user : frame["users"].items()) {
    require(profiles_.erase(std::string(user.string())) > 0, actor_.user, " was told of the profile of ", user.string(),
            ", which the connection does not follow");
    world_.reach(Path::profile_change_told);
  }
}

bool FollowReferee::is_sure_of_profile_news() const {
  const Plan& plan = world_.plan;
  return plan.nodes == 1 || !(plan.has(Fault::node_crash) || plan.has(Fault::node_crash_in_read) ||
                              plan.has(Fault::node_shutdown) || plan.has(Fault::engine_stall));
}

void FollowReferee::check_profiles_are_current(const Reference& known) {
  const Millis longest_ms = world_.plan.nodes == 1 ? profile_news_ms : cluster_grace_ms;
  for (auto& [user, given] : profiles_) {
    if (given.outdated_since == no_time && same_json(given.json, known.profile_json(user))) continue;
    given.outdated_since = std::min(given.outdated_since, world_.now());
    require(world_.now() - given.outdated_since <= longest_ms, actor_.user, " was not told that the profile of ", user,
            " has changed");
  }
}

void FollowReferee::on_stream_followed(const Reference& known, const protocol::StreamFollow& follow) {
  const KnownChat* chat = known.chat(follow.chat.str(), actor_.user);
  const std::uint64_t seq = follow.message.seq;
  const bool is_there = chat != nullptr && seq <= chat->messages.size();
  streams_[{follow.chat.str(), seq}] = {follow.chat, is_there ? known.message(*chat, seq).from : ""};
}

void FollowReferee::check_piece(const protocol::Json& frame) {
  const std::string chat(frame["chat"].string());
  const std::uint64_t seq = frame["seq"].integer().value();
  const auto found = streams_.find({chat, seq});
  require(found != streams_.end(), actor_.user,
          " was shown a stream that the connection does not follow: ", frame.dump());
  FollowedStream& followed = found->second;

  const std::uint64_t part = frame["part"].integer().value();
  const std::size_t bytes_before = followed.text.size();
  if (frame["append"].boolean()) {
    require(followed.part == part - 1, actor_.user, " was given text to append out of turn: ", frame.dump());
    world_.reach(Path::piece_appended);
  } else {
    world_.reach(followed.part ? Path::piece_replaced_text : Path::piece_shown_whole);
    followed.text.clear();
  }
  followed.part = part;
  followed.text += frame["text"].string();
  require(followed.text.size() >= bytes_before, "the text that ", actor_.user, " is shown has shrunk: ", frame.dump());

  // A notice that was sent before a rollback can meet another stream, which has been given the same numbers since.
  const bool may_be_of_another = followed.writer.empty() || (world_.plan.nodes > 1 && oracle_.era() > 0);
  const Piece shown{followed.text, Reference::key_of(chat, actor_.user), seq, followed.writer};
  const auto with_that_text = oracle_.pieces.lower_bound({followed.text});
  const bool was_sent = may_be_of_another ? with_that_text != oracle_.pieces.end() && with_that_text->text == shown.text
                                          : oracle_.pieces.contains(shown);
  require(was_sent, actor_.user, " was shown a text that the writer did not send: ", shown.text);
}

void FollowReferee::end_barred_follows(const Reference& known) {
  const Millis grace_ms = world_.plan.nodes == 1 ? 0 : cluster_grace_ms;
  for (auto next = streams_.begin(); next != streams_.end();) {
    const auto entry = next++;
    FollowedStream& followed = entry->second;
    const KnownMessage* message =
        known.bars(followed.chat, actor_) ? nullptr : known.find(followed.chat, {entry->first.second}, actor_.user);
    const bool may_follow = message != nullptr && message->is_streaming();
    followed.barred_since = may_follow ? no_time : std::min(followed.barred_since, world_.now());
    if (may_follow || world_.now() - followed.barred_since < grace_ms) continue;
    if (message == nullptr) world_.reach(Path::follower_lost_sight);
    streams_.erase(entry);
  }
}

// A bus loses pieces, and a stream that a clock which was set back keeps open may be dropped from memory.
bool FollowReferee::is_sure_of_pieces() const {
  const Plan& plan = world_.plan;
  return plan.nodes == 1 && !plan.has(Fault::server_clock_jump) && plan.limits().followed_streams > 1;
}

void FollowReferee::check_texts_are_current(const Reference& known, const LongestPieces& taken) {
  for (auto& [name, followed] : streams_) {
    const KnownMessage& message = *known.find(followed.chat, {name.second}, actor_.user);
    const auto longest = taken.find({message.from, message.id});
    if (followed.text.size() < followed.owed_bytes) {
      require(world_.now() - followed.owed_since <= piece_delivery_ms, actor_.user,
              " was not shown the latest piece of ", message.id);
    } else if (longest != taken.end()) {
      followed.owed_bytes = longest->second;
      followed.owed_since = world_.now();
    }
  }
}

void FollowReferee::on_idle(const Reference& known, const LongestPieces& taken) {
  if (is_sure_of_profile_news()) check_profiles_are_current(known);
  end_barred_follows(known);
  if (is_sure_of_pieces()) check_texts_are_current(known, taken);
}

}  // namespace bida::sim
