#include "engine/profile_followers.hpp"

#include <algorithm>
#include <utility>

namespace bida::engine {

using namespace model;

namespace {

constexpr std::chrono::milliseconds sweep_period(500);
constexpr std::size_t lookups_per_step = 16'384;
constexpr std::size_t most_gathered_changes = 65'536;
/// Every engine listens under this name, which no user can have.
constexpr std::string_view profiles_topic = "\tprofiles";

std::string frame_for_all() {
  return protocol::ObjectWriter("profiles").take();
}

}  // namespace

ProfileFollowers::ProfileFollowers(bus::Bus* bus, std::size_t most_per_connection)
    : bus_(bus), most_per_connection_(most_per_connection) {
  if (bus_ != nullptr) bus_->follow(std::string(profiles_topic));
}

void ProfileFollowers::begin_query(ConnectionId connection) {
  followers_[connection].is_asking = true;
}

ProfileFollowers::Frames ProfileFollowers::end_query(ConnectionId connection, const std::vector<std::string>& given) {
  Follower& follower = followers_[connection];
  follower.is_asking = false;
  std::vector<Hash>& users = follower.users;
  for (const std::string& user : given) users.push_back(std::hash<std::string>()(user));
  std::ranges::sort(users);
  users.erase(std::unique(users.begin(), users.end()), users.end());
  Frames frames;
  if (users.size() > most_per_connection_) {
    users.clear();
    frames.emplace_back(connection, frame_for_all());
  }
  users.shrink_to_fit();
  for (const auto& changes : std::exchange(follower.missed, {})) {
    if (auto frame = take_news(follower, *changes)) frames.emplace_back(connection, std::move(*frame));
  }
  return frames;
}

void ProfileFollowers::announce(const std::string& user) {
  note_change(user);
  if (bus_ == nullptr) return;
  has_announced_ = true;
  bus_->tell_holders({.kind = bus::Notice::Kind::profile, .user = std::string(profiles_topic), .from = user});
}

void ProfileFollowers::note_lost_notices() {
  if (has_announced_) {
    announce("");
  } else {
    note_change("");
  }
  has_announced_ = false;
}

void ProfileFollowers::note_change(const std::string& user) {
  if (followers_.empty() || gathered_.is_all) return;
  if (user.empty() || gathered_.users.size() == most_gathered_changes) {
    gathered_ = {.is_all = true};
  } else {
    gathered_.users.emplace(std::hash<std::string>()(user), user);
  }
}

Instant ProfileFollowers::deadline() const {
  if (sweeping_) return {};
  return gathered_.empty() ? never : next_sweep_at_;
}

ProfileFollowers::Frames ProfileFollowers::sweep(Instant now) {
  if (deadline() > now) return {};
  if (!sweeping_) {
    sweeping_ = std::make_shared<const Changes>(std::exchange(gathered_, {}));
    next_follower_ = 0;
    next_sweep_at_ = now + sweep_period;
  }
  Frames frames;
  auto next = followers_.lower_bound(next_follower_);
  for (std::size_t lookups = 0; next != followers_.end() && lookups < lookups_per_step; ++next) {
    auto& [connection, follower] = *next;
    lookups += 1 + std::min(follower.users.size(), sweeping_->users.size());
    if (follower.is_asking) {
      follower.missed.push_back(sweeping_);
    } else if (auto frame = take_news(follower, *sweeping_)) {
      frames.emplace_back(connection, std::move(*frame));
    }
  }
  if (next == followers_.end()) {
    sweeping_.reset();
  } else {
    next_follower_ = next->first;
  }
  return frames;
}

// It goes through whichever list is shorter.
std::optional<std::string> ProfileFollowers::take_news(Follower& follower, const Changes& changes) {
  std::vector<Hash>& followed = follower.users;
  if (followed.empty()) return std::nullopt;
  if (changes.is_all) {
    followed.clear();
    return frame_for_all();
  }
  const auto is_followed = [&](const auto& change) { return std::ranges::binary_search(followed, change.first); };
  if (changes.users.size() < followed.size() && std::ranges::none_of(changes.users, is_followed)) return std::nullopt;
  std::vector<std::string> users;
  for (const Hash hash : followed) {
    if (const auto change = changes.users.find(hash); change != changes.users.end()) users.push_back(change->second);
  }
  if (users.empty()) return std::nullopt;
  std::erase_if(followed, [&](Hash hash) { return changes.users.contains(hash); });
  std::ranges::sort(users);
  return protocol::ObjectWriter("profiles").strings("users", users).take();
}

}  // namespace bida::engine
