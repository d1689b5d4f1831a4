#include "oracle/erasure_referee.hpp"

#include <algorithm>

namespace bida::sim {
namespace {

/// In Reference::chats.
std::string known_key(const chat::ChatKey& key) {
  if (!key.starts_with(chat::direct_key_prefix)) return key;
  const std::string users = key.substr(chat::direct_key_prefix.size());
  return Reference::key_of("user:" + users.substr(0, users.find('\t')), users.substr(users.find('\t') + 1));
}

}  // namespace

void ErasureReferee::follow_steps(Commit& commit, const Committed& changes, std::uint64_t at) {
  if (!changes.results.empty() || !changes.erased_users.empty()) return;
  for (const chat::ChatKey& key : changes.chats_with_chores) {
    const auto known = oracle_.present().chats.find(known_key(key));
    require(known != oracle_.present().chats.end(), "there is a chore for ", key, ", which does not exist");
    const auto changed = std::ranges::find_if(changes.chats, [&](const auto& row) { return row.second.key == key; });
    const chat::Chat* stored = changed != changes.chats.end() ? &changed->second : nullptr;
    if (known->second.deleting) {
      follow_deletion(commit, known->second, stored, changes);
    } else if (stored != nullptr) {
      follow_expiry(commit, known->second, *stored, at);
    }
  }
}

void ErasureReferee::follow_expiry(Commit& commit, KnownChat& chat, const chat::Chat& stored, std::uint64_t at) {
  const std::uint64_t keep_ms = chat.time_to_keep(world_.plan.engine.policy);
  for (std::uint64_t seq = chat.erased_seq + 1; seq <= stored.floor; ++seq) {
    require(keep_ms != 0 && oracle_.present().message(chat, seq).at + keep_ms <= at, "message ", seq, " of ",
            stored.key, " expired too early");
    world_.reach(keep_ms == chat.keep_ms ? Path::expired_by_keep : Path::expired_by_server);
  }
  commit.erase_messages(chat, stored.floor);
  if (stored.announced_floor != chat.announced_seq) commit.announce_expiry(chat);
  if (chat.is_between_steps()) world_.reach(Path::expiry_took_steps);
}

void ErasureReferee::follow_deletion(Commit& commit, KnownChat& group, const chat::Chat* stored,
                                     const Committed& changes) {
  const std::string name = group.group;
  for (const auto& [key, user] : changes.erased_members) {
    if (key == name) commit.dismiss(group, user);
  }
  if (!changes.erased_chats.contains(name)) {
    if (stored != nullptr) commit.erase_messages(group, stored->floor);
    return world_.reach(Path::group_deletion_took_steps);
  }
  require(group.members.empty(), name, " was erased before all of its members were told");
  commit.erase_messages(group, group.messages.size());
  commit.forget_group(name);
}

void ErasureReferee::follow_rest(const Committed& changes, std::uint64_t at) {
  Reference& known = oracle_.present();
  for (const auto& [no_owner, stored] : changes.chats) {
    KnownChat& chat = known.chats.at(known_key(stored.key));
    require(stored.floor == chat.erased_seq, "the messages of ", stored.key, " are erased up to ", stored.floor,
            ", not ", chat.erased_seq);
    chat.stored_number = stored.number;
  }
  follow_deleted_logs(changes, at);
  note_new_bodies(changes);
  follow_bodies(changes, at);
  require_no_content_left(changes);
}

void ErasureReferee::on_idle(std::uint64_t unix_ms) const {
  const Plan& plan = world_.plan;
  if (plan.nodes > 1 || plan.has(Fault::server_clock_jump) || plan.has(Fault::rollback)) return;
  for (const auto& [key, chat] : oracle_.present().chats) {
    require(!oracle_.present().is_overdue(chat, plan.engine.policy, unix_ms), "the erasing in ", key, " is overdue");
  }
}

void ErasureReferee::follow_deleted_logs(const Committed& changes, std::uint64_t at) {
  const auto retention_ms = static_cast<std::uint64_t>(world_.plan.engine.inbox_retention.count());
  for (auto& [life, group] : oracle_.present().deleted_groups) {
    if (!changes.erased_logs.contains(group.stored_number) || group.log.empty()) continue;
    require(group.log.back().event.at + 2 * retention_ms <= at, "the log of the deleted ", group.group,
            " was dropped too early");
    group.dropped_entries = group.log.size();
    world_.reach(Path::deleted_log_dropped);
  }
}

void ErasureReferee::require_no_content_left(const Committed& changes) const {
  if (changes.erased_chats.empty()) return;
  const Reference& known = oracle_.present();
  const auto check = [&](const KnownEvent& event) {
    require(event.body == 0 || event.content_gone || !known.deleted_groups.contains(event.life), "the content of a `",
            event.type, "` event has outlasted ", event.chat);
  };
  for (const auto& [id, user] : known.users) std::ranges::for_each(user.inbox, check);
  for (const auto& [life, group] : known.deleted_groups) {
    for (const KnownEntry& entry : group.log) check(entry.event);
  }
}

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
  const Reference& known = oracle_.present();
  if (event.message)
    return known.messages[*event.message].erased || is_long_ago(known.messages[*event.message].spent_at);
  if (event.chat.starts_with("group:") && known.group_of(event).deleting) return true;
  return is_long_ago(event.type == "profile" ? event.spent_at : event.at);
}

void ErasureReferee::follow_bodies(const Committed& changes, std::uint64_t at) {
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
  for (auto& [life, group] : oracle_.present().deleted_groups) {
    for (KnownEntry& entry : group.log) follow(entry.event);
  }
}

}  // namespace bida::sim
