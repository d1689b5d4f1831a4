#include "oracle/timeout_referee.hpp"

#include <algorithm>

namespace bida::sim {

void TimeoutReferee::on_step(std::uint64_t unix_ms) {
  unix_ms_ = unix_ms;
  lowest_unix_ms_ = std::min(lowest_unix_ms_, unix_ms);
}

void TimeoutReferee::on_failure() {
  heard_.clear();
  working_since_.reset();
}

void TimeoutReferee::on_idle() {
  const std::uint64_t heard_at = std::exchange(lowest_unix_ms_, UINT64_MAX);
  for (const Heard& heard : std::exchange(heard_, {})) {
    if (heard.era != oracle_.era()) continue;
    KnownMessage& message = oracle_.present().messages[heard.message];
    if (!message.is_streaming()) continue;
    message.heard_at = std::max(message.heard_at, heard_at);
    if (heard_at > message.at + world_.plan.limits().stream_timeout_ms) world_.reach(Path::stream_outlived_a_timeout);
  }
  if (!working_since_) working_since_ = unix_ms_;
  const Plan& plan = world_.plan;
  if (plan.nodes == 1 && !plan.has(Fault::server_clock_jump) && !plan.has(Fault::rollback)) check_none_is_overdue();
}

void TimeoutReferee::check_none_is_overdue() const {
  const std::uint64_t longest_ms = world_.plan.limits().stream_timeout_ms * 4 / 3;
  for (const KnownMessage& message : oracle_.present().messages) {
    require(!message.is_streaming() || unix_ms_ <= std::max(message.noted_at, *working_since_) + longest_ms,
            "the stream ", message.id, " of ", message.from, " is still open long after its writer went silent");
  }
}

std::size_t TimeoutReferee::place_of(const chat::Message& stored) const {
  const std::vector<KnownMessage>& messages = oracle_.present().messages;
  const auto found = std::ranges::find_if(messages, [&](const KnownMessage& message) {
    return message.id == stored.id.str() && message.author() == stored.from.str();
  });
  require(found != messages.end(), "the store has the stream ", stored.id.str(), ", which nobody has sent");
  return static_cast<std::size_t>(found - messages.begin());
}

void TimeoutReferee::follow_interruptions(Commit& commit, const Committed& changes, std::uint64_t at) {
  Reference& known = oracle_.present();
  for (const std::string& check : changes.stream_checks) {
    for (const auto& [chat_number, stored] : changes.messages) {
      const std::string stream = chat_number + std::string(store::ordered(stored.seq));
      if (stored.streaming != chat::Streaming::timed_out || !check.ends_with(stream)) continue;
      const std::size_t place = place_of(stored);
      KnownMessage& message = known.messages[place];
      require(message.is_streaming(), "the stream ", message.id, " was interrupted after its end");
      require(at >= message.heard_at + world_.plan.limits().stream_timeout_ms, "the stream ", message.id,
              " was interrupted too early: its writer was heard from at ", message.heard_at);
      for (auto& [key, chat] : known.chats) {
        if (std::ranges::count(chat.messages, place) == 0) continue;
        commit.interrupt(chat, message);
        world_.reach(chat.is_large ? Path::stream_timed_out_in_large_group : Path::stream_timed_out);
      }
    }
  }
}

void TimeoutReferee::follow_notes(const Committed& changes) {
  for (const auto& [chat_number, stored] : changes.messages) {
    if (stored.streaming == chat::Streaming::open)
      oracle_.present().messages[place_of(stored)].noted_at = stored.heard_at;
  }
}

}  // namespace bida::sim
