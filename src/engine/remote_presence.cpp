#include "engine/remote_presence.hpp"

#include <algorithm>
#include <utility>

namespace bida::engine {

using namespace model;
using namespace std::chrono_literals;
using bus::Notice;

namespace {

constexpr auto time_to_answer = 250ms;
constexpr auto renewal_period = 4s;
/// Outlasts one lost renewal, or an engine's wait for a frozen one's locks.
constexpr auto lease = 11s;
constexpr auto expiry_period = 1s;

}  // namespace

void RemotePresence::watch(const std::string& user, Instant now) {
  Watched& watched = watched_[user];
  if (++watched.watchers > 1) return;
  watched.answers_due = now + time_to_answer;
  asked_.emplace_back(watched.answers_due, user);
  bus_.watch(user);
  bus_.tell_holders({Notice::Kind::ask, user});
}

void RemotePresence::unwatch(const std::string& user) {
  if (--watched_.at(user).watchers > 0) return;
  watched_.erase(user);
  bus_.unwatch(user);
}

std::optional<bool> RemotePresence::online(const std::string& user) const {
  const Watched& watched = watched_.at(user);
  if (watched.answers_due != never) return std::nullopt;
  return !watched.leases.empty();
}

bool RemotePresence::hear(const Notice& notice, Instant now) {
  if (notice.kind == Notice::Kind::ask) {
    announce(notice.user);
    return false;
  }
  const auto found = watched_.find(notice.user);
  if (found == watched_.end()) return false;
  Watched& watched = found->second;
  if (!notice.on) return watched.leases.erase(notice.from) > 0;
  watched.answers_due = never;
  return watched.leases.insert_or_assign(notice.from, now + lease).second;
}

std::vector<std::string> RemotePresence::handle_time(const Connections& connections, Instant now) {
  for (const std::string& user : std::exchange(to_announce_, {})) {
    const bool online = connections.online(user);
    if (online) said_online_.insert(user);
    if (online || said_online_.erase(user) > 0) say(user, online);
  }
  if (now >= renewal_due_) {
    for (const std::string& user : said_online_) say(user, true);
    renewal_due_ = now + renewal_period;
  }

  std::vector<std::string> changed;
  for (; !asked_.empty() && asked_.front().first <= now; asked_.pop_front()) {
    const auto found = watched_.find(asked_.front().second);
    if (found == watched_.end() || found->second.answers_due > now) continue;
    found->second.answers_due = never;
    changed.push_back(found->first);
  }
  if (now >= expiry_due_) expire_leases(now, changed);
  return changed;
}

void RemotePresence::expire_leases(Instant now, std::vector<std::string>& changed) {
  for (auto& [user, watched] : watched_) {
    if (std::erase_if(watched.leases, [&](const auto& held) { return held.second <= now; }) > 0)
      changed.push_back(user);
  }
  expiry_due_ = now + expiry_period;
}

Instant RemotePresence::deadline() const {
  if (!to_announce_.empty()) return {};
  return std::min({said_online_.empty() ? never : renewal_due_, watched_.empty() ? never : expiry_due_,
                   asked_.empty() ? never : asked_.front().first});
}

void RemotePresence::clear() {
  for (const std::string& user : std::exchange(said_online_, {})) say(user, false);
  for (const auto& [user, watched] : std::exchange(watched_, {})) bus_.unwatch(user);
  asked_.clear();
  to_announce_.clear();
}

void RemotePresence::say(const std::string& user, bool online) {
  bus_.tell_watchers({.kind = Notice::Kind::presence, .user = user, .on = online});
}

}  // namespace bida::engine
