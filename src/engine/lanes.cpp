#include "engine/lanes.hpp"

#include <algorithm>
#include <utility>

namespace bida::engine {
namespace {

constexpr std::size_t quick_threads = 2;
/// Of a node's usual four connections for reading, this leaves one to other queries and one to the quick lane.
constexpr std::size_t shared_search_threads = 2;
constexpr std::size_t small_group = 64;
constexpr std::size_t large_group = 1024;
// These keep a crowd of inboxes from filling the memory, and from holding a thread or the network for long.
constexpr std::size_t quick_bytes_factor = 8;
constexpr std::size_t most_catch_up_bytes = 16 * protocol::mib;
constexpr std::size_t bytes_per_fresh_event = 512;
constexpr std::size_t small_catch_up_page = 32 * protocol::kib;
constexpr std::size_t fewest_catching_up = 16;
constexpr std::chrono::milliseconds slow_reading(5);
constexpr int rest_per_time_read = 3;
constexpr model::Duration longest_reading_rest = std::chrono::milliseconds(500);

/// What a Watch costs a cluster after its reading, in subscriptions and notices.
model::Duration cost_of_watching(const Reading& reading) {
  constexpr std::chrono::microseconds per_user(100);
  const auto* answer = std::get_if<AnswerReading>(&reading.what);
  const auto* watch = answer != nullptr ? std::get_if<protocol::Watch>(&answer->call.what) : nullptr;
  return per_user * (watch != nullptr ? std::ssize(watch->users) : 0);
}

/// A back end asks for many users with one token, and each of those has a turn.
const std::string& whose_turn(const Reading& reading) {
  const auto* answer = std::get_if<AnswerReading>(&reading.what);
  const auto* query = answer != nullptr ? std::get_if<protocol::Request>(&answer->call.what) : nullptr;
  return query != nullptr && reading.caller.admin && !query->as.empty() ? query->as : reading.user;
}

}  // namespace

Lanes::Lanes(const Options& options, bool shared)
    : least_catch_up_bytes_(options.catch_up_group_bytes), shared_(shared) {
  of(Lane::quick) = {quick_threads, shared ? large_group : small_group};
  of(Lane::query) = {options.query_threads, small_group, true};
  of(Lane::search) = {shared ? shared_search_threads : options.query_threads, 1, true};
  of(Lane::catch_up) = {1, large_group, true};
  of(Lane::presence) = {1, large_group};
}

std::size_t Lanes::threads() const {
  std::size_t sum = 0;
  for (const State& lane : lanes_) sum += lane.threads;
  return sum;
}

void Lanes::add(Lane lane, Reading reading, store::Mark mark) {
  if (lane == Lane::catch_up && is_idle(lane)) fresh_events_ = 0;
  ++of(lane).readings;
  if (mark <= durable_) return line_up(lane, std::move(reading));
  too_early_.emplace(mark, std::pair(lane, std::move(reading)));
}

void Lanes::note_durable(store::Mark mark) {
  durable_ = std::max(durable_, mark);
  for (; !too_early_.empty() && too_early_.begin()->first <= durable_; too_early_.erase(too_early_.begin())) {
    auto& [lane, reading] = too_early_.begin()->second;
    line_up(lane, std::move(reading));
  }
}

void Lanes::line_up(Lane lane, Reading reading) {
  State& state = of(lane);
  if (state.one_per_user) {
    const auto [further, is_first] = state.behind.try_emplace(whose_turn(reading));
    if (!is_first) return further->second.push_back(std::move(reading));
  }
  state.ready.push_back(std::move(reading));
}

std::optional<Lanes::Group> Lanes::take() {
  for (const Lane lane : {Lane::quick, Lane::query, Lane::search, Lane::catch_up, Lane::presence}) {
    State& state = of(lane);
    if (!state.has_group()) continue;
    const std::size_t free_threads = state.threads - state.groups_under_way;
    Group group{.lane = lane, .event_bytes = quick_bytes_factor * least_catch_up_bytes_};
    std::size_t count = std::min(state.ready.size(), state.readings_per_group);
    if (lane == Lane::query) {
      // The readings of a group end together. So a query goes with another only if there is no thread for each, and one
      // that is likely to be slow goes only with its like.
      count = std::min(count, (state.ready.size() - 1) / free_threads + 1);
      const auto unlike_first =
          std::ranges::find(state.ready, !state.ready.front().follows_slow_one, &Reading::follows_slow_one);
      count = std::min(count, static_cast<std::size_t>(unlike_first - state.ready.begin()));
    } else if (lane == Lane::catch_up) {
      const std::size_t fresh_bytes = std::exchange(fresh_events_, 0) * bytes_per_fresh_event;
      group.event_bytes = std::min(least_catch_up_bytes_ + fresh_bytes, most_catch_up_bytes);
      count = std::min(count, std::max(group.event_bytes / small_catch_up_page, fewest_catching_up));
    }
    group.readings.reserve(count);
    for (; group.readings.size() < count; state.ready.pop_front()) {
      group.readings.push_back(std::move(state.ready.front()));
    }
    ++state.groups_under_way;
    return group;
  }
  return std::nullopt;
}

void Lanes::end(Group& group, model::Instant now, model::Duration took) {
  State& state = of(group.lane);
  const model::Duration each_took = took / static_cast<model::Duration::rep>(group.readings.size());
  const auto rest_after = [&](model::Duration time) {
    return now + std::min(rest_per_time_read * time, longest_reading_rest);
  };
  if (shared_ && group.lane == Lane::presence && took >= slow_reading) {
    presence_rests_until_ = rest_after(took);
  } else {
    --state.groups_under_way;
  }
  auto place = state.ready.begin();
  for (Reading& reading : group.readings) {
    if (reading.is_put_off) place = std::next(state.ready.insert(place, std::move(reading)));
  }
  std::erase_if(group.readings, [](const Reading& reading) { return reading.is_put_off; });
  state.readings -= group.readings.size();
  if (!state.one_per_user) return;
  for (const Reading& reading : group.readings) {
    const model::Duration cost = each_took + cost_of_watching(reading);
    if (shared_ && group.lane == Lane::query && cost >= slow_reading) {
      resting_users_.emplace(rest_after(cost), whose_turn(reading));
    } else {
      pass_turn(state, whose_turn(reading), each_took >= slow_reading);
    }
  }
}

void Lanes::pass_turn(State& state, const std::string& user, bool was_slow) {
  const auto further = state.behind.find(user);
  if (further->second.empty()) {
    state.behind.erase(further);
    return;
  }
  state.ready.emplace_back(std::move(further->second.front())).follows_slow_one = was_slow;
  further->second.pop_front();
}

model::Instant Lanes::deadline() const {
  return std::min(presence_rests_until_, resting_users_.empty() ? model::never : resting_users_.begin()->first);
}

void Lanes::handle_time(model::Instant now) {
  for (; !resting_users_.empty() && resting_users_.begin()->first <= now;
       resting_users_.erase(resting_users_.begin())) {
    pass_turn(of(Lane::query), resting_users_.begin()->second, true);
  }
  if (presence_rests_until_ > now) return;
  presence_rests_until_ = model::never;
  --of(Lane::presence).groups_under_way;
}

void Lanes::clear() {
  too_early_.clear();
  resting_users_.clear();
  presence_rests_until_ = model::never;
  for (State& lane : lanes_) lane = {lane.threads, lane.readings_per_group, lane.one_per_user};
}

}  // namespace bida::engine
