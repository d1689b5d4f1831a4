#include "oracle/erasure_referee.hpp"

namespace bida::sim {

void ErasureReferee::note_new_bodies(const Committed& changes) {
  Reference& known = oracle_.present();
  for (const auto& [user, event] : changes.events) known.users.at(user).inbox.at(event.pos - 1).body = event.body;
  for (const auto& [no_owner, group] : changes.chats) {
    for (const auto& [chat_number, entry] : changes.entries) {
      if (chat_number != store::ordered(group.number)) continue;
      known.chats.at(group.key).log.at(entry.index - 1).event.body = entry.body;
    }
  }
  for (const auto& [user, range] : changes.ranges) {
    for (std::uint64_t pos = range.after_pos() + 1; pos <= range.last_pos; ++pos) {
      KnownEvent& event = known.users.at(user).inbox.at(pos - 1);
      if (event.type != "filler") event.body = known.chats.at(range.chat).log.at(event.entry - 1).event.body;
    }
  }
}

// An inbox may be given an entry of a log at the end of the retention, and keeps it for as long again.
bool ErasureReferee::may_lose_content(const KnownEvent& event, std::uint64_t at) const {
  const auto retention_ms = static_cast<std::uint64_t>(world_.plan.engine.inbox_retention.count());
  const auto is_long_ago = [&](std::uint64_t time) { return time != 0 && time + 2 * retention_ms <= at; };
  if (event.message) return is_long_ago(oracle_.present().messages[*event.message].spent_at);
  return is_long_ago(event.type == "profile" ? event.spent_at : event.at);
}

void ErasureReferee::follow_bodies(const Committed& changes, std::uint64_t at) {
  note_new_bodies(changes);
  if (changes.gone_bodies.empty()) return;
  const auto follow = [&](KnownEvent& event) {
    if (event.content_gone || !changes.gone_bodies.contains(event.body)) return;
    require(may_lose_content(event, at), "the content of the `", event.type, "` event at ", event.at,
            " was erased too early");
    event.content_gone = true;
    world_.reach(Path::content_of_event_erased);
  };
  for (auto& [id, user] : oracle_.present().users) {
    for (KnownEvent& event : user.inbox) follow(event);
  }
  for (auto& [key, chat] : oracle_.present().chats) {
    for (KnownEntry& entry : chat.log) follow(entry.event);
  }
}

}  // namespace bida::sim
