#include "engine/attachments.hpp"

#include <algorithm>
#include <utility>

#include "chat/large_groups/log.hpp"

namespace bida::engine {
namespace {

constexpr model::Duration longest_pass_time = std::chrono::seconds(1);

}  // namespace

void Attachments::attach(const std::string& user, const LargeGroups& groups) {
  LargeGroups& known = users_[user].groups;
  if (groups.changes <= known.changes) return;
  resume(user);
  for (const chat::ChatKey& key : known.keys) {
    if (!std::ranges::binary_search(groups.keys, key)) remove(key, user);
  }
  known = groups;
  for (const chat::ChatKey& key : known.keys) add(key, user);
}

void Attachments::detach(const std::string& user) {
  const auto known = users_.extract(user);
  if (!known) return;
  for (const chat::ChatKey& key : known.mapped().groups.keys) remove(key, user);
}

void Attachments::add(const chat::ChatKey& key, const std::string& user) {
  const auto [group, is_new] = groups_.try_emplace(key);
  if (is_new && bus_ != nullptr) bus_->follow(topic_of(key));
  if (is_new) note_news(key);
  if (!group->second.index_by_user.emplace(user, 0).second) return;
  group->second.places.emplace(0, user);
  make_due(key, group->second);
}

void Attachments::make_due(const chat::ChatKey& key, Group& group) {
  if (!std::exchange(group.is_due, true)) due_.push_back(key);
}

void Attachments::start_over(const chat::ChatKey& key, Group& group) {
  for (auto& [user, index] : group.index_by_user) index = 0;
  for (const auto& [index, user] : std::exchange(group.places, {})) group.places.emplace(0, user);
  group.pass_index = 0;
  group.starts_pass = true;
  make_due(key, group);
}

void Attachments::remove(const chat::ChatKey& key, const std::string& user) {
  Group& group = groups_.at(key);
  group.places.erase({group.index_by_user.extract(user).mapped(), user});
  if (!group.index_by_user.empty()) return;
  if (group.is_due) std::erase(due_, key);
  with_news_.erase({group.next_pass_at, key});
  if (bus_ != nullptr) bus_->unfollow(topic_of(key));
  groups_.erase(key);
}

void Attachments::clear() {
  while (!users_.empty()) detach(std::string(users_.begin()->first));
}

std::size_t Attachments::count_in(const chat::ChatKey& group) const {
  const auto found = groups_.find(group);
  return found == groups_.end() ? 0 : found->second.index_by_user.size();
}

void Attachments::note_news(const chat::ChatKey& group) {
  const auto found = groups_.find(group);
  if (found == groups_.end() || std::exchange(found->second.has_news, true)) return;
  with_news_.emplace(found->second.next_pass_at, group);
}

bool Attachments::hear(const std::string& topic) {
  const std::string prefix = topic_of("");
  if (!topic.starts_with(prefix)) return false;
  note_news(topic.substr(prefix.size()));
  return true;
}

void Attachments::note_news_of_all() {
  for (const auto& [key, group] : groups_) note_news(key);
}

model::Instant Attachments::deadline() const {
  if (has_work()) return {};
  return with_news_.empty() ? model::never : with_news_.begin()->first;
}

void Attachments::start_passes(model::Instant now) {
  for (; !with_news_.empty() && with_news_.begin()->first <= now; with_news_.erase(with_news_.begin())) {
    const chat::ChatKey& key = with_news_.begin()->second;
    Group& group = groups_.at(key);
    group.has_news = false;
    group.starts_pass = true;
    make_due(key, group);
  }
}

void Attachments::pause_busy(const std::function<bool(const std::string& user)>& waits) {
  std::size_t room = caution_.items();
  for (auto key = due_.begin(); key != due_.end() && room > 0; ++key) {
    std::set<Place>& places = groups_.at(*key).places;
    for (auto place = places.begin(); place != places.end() && room > 0;) {
      if (waits(place->second)) {
        ++place;
        --room;
      } else {
        users_.at(place->second).paused_in.push_back(*key);
        place = places.erase(place);
      }
    }
  }
}

void Attachments::resume(const std::string& user) {
  const auto attached = users_.find(user);
  if (attached == users_.end()) return;
  for (const chat::ChatKey& key : attached->second.paused_in) {
    Group& group = groups_.at(key);
    const std::uint64_t index = group.index_by_user.at(user);
    group.places.emplace(index, user);
    if (index < group.pass_index) make_due(key, group);
  }
  attached->second.paused_in.clear();
}

void Attachments::forward(chat::State& state) {
  turns_.clear();
  std::size_t room = caution_.items();
  for (auto key = due_.begin(); key != due_.end() && room > 0; ++key) {
    Turn& turn = turns_.emplace_back();
    chat::ChatState& group = state.chat(*key);
    turn.last_index = chat::is_large(group) ? group.record->log->last : 0;
    turn.chat_number = chat::is_large(group) ? group.record->number : 0;
    const Group& attached = groups_.at(*key);
    const std::uint64_t pass_index =
        attached.starts_pass ? turn.last_index : std::min(attached.pass_index, turn.last_index);
    for (const auto& [index, user] : attached.places) {
      if (index >= pass_index || turn.members == room) break;
      ++turn.members;
      // A rehearsal then asks for the user along with the member, which saves a round trip under the group's lock.
      state.user(user);
      if (chat::Member* member = state.member(group, user)) chat::forward(state, group, *member);
    }
    room -= std::max<std::size_t>(turn.members, 1);
  }
}

const std::string& Attachments::move_first_place(Group& group, std::uint64_t index) {
  auto place = group.places.extract(group.places.begin());
  place.value().first = group.index_by_user.at(place.value().second) = index;
  return group.places.insert(std::move(place)).position->second;
}

std::vector<std::string> Attachments::note_commit(model::Instant now) {
  caution_.widen();
  std::vector<std::string> users;
  for (const Turn& turn : turns_) {
    const chat::ChatKey key = std::move(due_.front());
    due_.pop_front();
    Group& group = groups_.at(key);
    for (std::size_t count = 0; count < turn.members; ++count)
      users.push_back(move_first_place(group, turn.last_index));
    group.is_due = false;
    if (const std::uint64_t old = std::exchange(group.chat_number, turn.chat_number);
        old != 0 && old != turn.chat_number) {
      start_over(key, group);
      continue;
    }
    if (std::exchange(group.starts_pass, false) && turn.last_index > group.pass_index) {
      group.pass_index = turn.last_index;
      with_news_.erase({group.next_pass_at, key});
      group.next_pass_at = now + std::min(pass_time_per_member_ * std::ssize(group.index_by_user), longest_pass_time);
      // The turn has seen all news so far.
      group.has_news = false;
    }
    if (!group.places.empty() && group.places.begin()->first < group.pass_index) make_due(key, group);
  }
  return users;
}

// A member whose own records are damaged is passed over until they connect again, and a damaged group until its next
// news. Each keeps its stored place, so nothing is missing after a repair.
void Attachments::note_damage() {
  caution_.narrow(caution_.items());
  if (caution_.failures() == 0) return;
  caution_.widen();
  constexpr std::uint64_t past_every_entry = UINT64_MAX;
  Group& group = groups_.at(due_.front());
  if (!turns_.empty() && turns_.front().members > 0) {
    move_first_place(group, past_every_entry);
  } else {
    group.is_due = false;
    due_.pop_front();
  }
}

}  // namespace bida::engine
