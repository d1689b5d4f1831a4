#include "engine/presence.hpp"

namespace bida::engine {

using namespace model;

namespace {

constexpr std::size_t watches_per_step = 256;
constexpr std::size_t watches_per_turn = 16;

}  // namespace

Presence::Presence(bus::Bus* bus) {
  if (bus != nullptr) remote_.emplace(*bus);
}

void Presence::watch(ConnectionId watcher, const std::vector<std::string>& users, Instant now) {
  const std::set<std::string> distinct(users.begin(), users.end());
  // The new ones first, so that what is known of a user on both lists is kept.
  std::map<std::string, bool> seen_online;
  for (const std::string& user : distinct) {
    if (remote_) remote_->watch(user, now);
    const auto old = told_.find({watcher, user});
    seen_online[user] = old != told_.end() && old->second.online;
  }
  stop_watching(watcher);
  for (const auto& [user, online] : seen_online) {
    told_[{watcher, user}].online = online;
    watchers_.emplace(user, watcher);
    to_check_.emplace(watcher, user);
  }
}

void Presence::stop_watching(ConnectionId watcher) {
  auto old = told_.lower_bound({watcher, {}});
  while (old != told_.end() && old->first.first == watcher) {
    watchers_.erase({old->first.second, watcher});
    to_check_.erase(old->first);
    if (remote_) remote_->unwatch(old->first.second);
    old = told_.erase(old);
  }
}

void Presence::came_or_went(const std::string& user) {
  status_changed(user);
  if (remote_) remote_->announce(user);
}

void Presence::hear(const bus::Notice& notice, Instant now) {
  if (remote_ && remote_->hear(notice, now)) status_changed(notice.user);
}

void Presence::status_changed(const std::string& user) {
  for (auto at = watchers_.lower_bound({user, 0}); at != watchers_.end() && at->first == user; ++at) {
    to_check_.emplace(at->second, user);
  }
}

void Presence::relations_changed(const std::string& user, const Connections& connections) {
  status_changed(user);
  for (const Connection* watcher : connections.of(user)) {
    auto at = told_.lower_bound({watcher->id, {}});
    for (; at != told_.end() && at->first.first == watcher->id; ++at) to_check_.insert(at->first);
  }
}

void Presence::clear() {
  told_.clear();
  watchers_.clear();
  to_check_.clear();
  if (remote_) remote_->clear();
}

void Presence::handle_time(const Connections& connections, Instant now) {
  if (!remote_) return;
  for (const std::string& user : remote_->handle_time(connections, now)) status_changed(user);
}

Instant Presence::deadline() const {
  return remote_ ? remote_->deadline() : never;
}

std::optional<bool> Presence::is_online(const std::string& user, const Connections& connections) const {
  if (connections.online(user)) return true;
  return remote_ ? remote_->online(user) : false;
}

std::map<ConnectionId, std::vector<Presence::Check>> Presence::take_checks(const Connections& connections) {
  std::map<ConnectionId, std::vector<Check>> checks;
  for (std::size_t taken = 0; taken < watches_per_step && !to_check_.empty(); ++taken) {
    auto next = to_check_.lower_bound({next_watcher_, {}});
    if (next == to_check_.end()) next = to_check_.begin();
    auto [watcher, user] = std::move(to_check_.extract(next).value());
    next_watcher_ = (taken + 1) % watches_per_turn == 0 ? watcher + 1 : watcher;
    if (const std::optional<bool> online = is_online(user, connections)) checks[watcher].push_back({user, *online});
  }
  return checks;
}

std::optional<bool> Presence::news(ConnectionId watcher, const Check& check) {
  const auto watch = told_.find({watcher, check.user});
  if (watch == told_.end()) return std::nullopt;
  Told& told = watch->second;
  // Someone who can no longer be seen goes offline, rather than staying online for ever.
  const bool online = check.may_see && check.is_online;
  if (told.online == online && !(check.may_see && told.is_owed)) return std::nullopt;
  told = {.online = online, .is_owed = false};
  return online;
}

}  // namespace bida::engine
