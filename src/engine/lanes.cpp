#include "engine/lanes.hpp"

#include <algorithm>
#include <utility>

namespace bida::engine {
namespace {

constexpr std::size_t quick_threads = 2;
constexpr std::size_t small_group = 64;
constexpr std::size_t large_group = 1024;
// These keep a crowd of inboxes from filling the memory, and from holding a thread or the network for long.
constexpr std::size_t quick_bytes = 4 * protocol::mib;
constexpr std::size_t least_catch_up_bytes = 512 * protocol::kib;
constexpr std::size_t most_catch_up_bytes = 16 * protocol::mib;
constexpr std::size_t bytes_per_fresh_event = 512;
constexpr std::size_t small_catch_up_page = 32 * protocol::kib;

/// A back end asks for many users with one token, and each of those has a turn.
const std::string& whose_turn(const Reading& reading) {
  const auto* answer = std::get_if<AnswerReading>(&reading.what);
  const auto* query = answer != nullptr ? std::get_if<protocol::Request>(&answer->call.what) : nullptr;
  return query != nullptr && reading.caller.admin && !query->as.empty() ? query->as : reading.user;
}

}  // namespace

Lanes::Lanes(std::size_t query_threads, bool shared) {
  of(Lane::quick) = {quick_threads, shared ? large_group : small_group};
  of(Lane::query) = {query_threads, small_group, true};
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
  for (const Lane lane : {Lane::quick, Lane::query, Lane::catch_up, Lane::presence}) {
    State& state = of(lane);
    if (!state.has_group()) continue;
    const std::size_t free_threads = state.threads - state.groups_under_way;
    Group group{.lane = lane, .event_bytes = quick_bytes};
    std::size_t count = std::min(state.ready.size(), state.readings_per_group);
    if (lane == Lane::query) {
      // The readings of a group end together, so a small query goes with another only if there is no thread for each.
      count = std::min(count, (state.ready.size() - 1) / free_threads + 1);
    } else if (lane == Lane::catch_up) {
      const std::size_t fresh_bytes = std::exchange(fresh_events_, 0) * bytes_per_fresh_event;
      group.event_bytes = std::min(least_catch_up_bytes + fresh_bytes, most_catch_up_bytes);
      count = std::min(count, group.event_bytes / small_catch_up_page);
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

void Lanes::end(Group& group) {
  State& state = of(group.lane);
  --state.groups_under_way;
  for (auto reading = group.readings.rbegin(); reading != group.readings.rend(); ++reading) {
    if (reading->is_put_off) state.ready.push_front(std::move(*reading));
  }
  std::erase_if(group.readings, [](const Reading& reading) { return reading.is_put_off; });
  state.readings -= group.readings.size();
  if (!state.one_per_user) return;
  for (const Reading& reading : group.readings) {
    const auto further = state.behind.find(whose_turn(reading));
    if (further->second.empty()) {
      state.behind.erase(further);
    } else {
      state.ready.push_back(std::move(further->second.front()));
      further->second.pop_front();
    }
  }
}

void Lanes::clear() {
  too_early_.clear();
  for (State& lane : lanes_) lane = {lane.threads, lane.readings_per_group, lane.one_per_user};
}

}  // namespace bida::engine
