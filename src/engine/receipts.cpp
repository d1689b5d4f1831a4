#include <algorithm>

#include "engine/receipts.hpp"

namespace bida::engine {

using namespace model;
using namespace std::chrono_literals;

namespace {

/// Acknowledgements are gathered, so that a busy chat gets few receipts.
constexpr GatheredAcks::Pace ack_pace{400ms, 1s, 1ms};
/// Those that are due go with any commit, and get one of their own after this long.
constexpr auto ack_patience = 25ms;
/// A shared store settles all that it has at once, when the first has waited this long.
constexpr auto shared_ack_gathering = 800ms;
constexpr std::size_t users_settled_per_step = 1024;
constexpr std::uint64_t events_settled_per_step = 262144;
constexpr std::uint64_t shared_events_settled_per_step = 32768;

}  // namespace

Receipts::Receipts(const chat::Policy& policy, bool shared)
    : policy_(policy),
      shared_(shared),
      acks_(shared ? GatheredAcks::Pace() : ack_pace),
      caution_(users_settled_per_step) {}

Instant Receipts::deadline() const {
  if (acks_.empty() || awaited_ > durable_) return never;
  return hurried_ ? Instant() : acks_.line().front().due + (shared_ ? shared_ack_gathering : ack_patience);
}

void Receipts::forget() {
  acks_.clear();
  chosen_.clear();
}

void Receipts::choose(Now now) {
  last_has_more_ = false;
  if (awaited_ > durable_ || (shared_ && now.steady < deadline())) return;
  for (const GatheredAcks::Entry& entry : acks_.line()) {
    if (chosen_.size() == caution_.items() || (entry.due > now.steady && !hurried_)) return;
    chosen_.push_back({entry.user, entry.pos});
  }
}

void Receipts::find(store::Store& store) {
  if (chosen_.empty() || caution_.failures() > 0) return;
  const std::uint64_t most_events = shared_ ? shared_events_settled_per_step : events_settled_per_step;
  std::uint64_t events = 0;
  // They leave the line in order, so the commit ends with the first that it does not finish.
  const auto is_unfinished = [](const Chosen& ack) {
    return !ack.range || (ack.range->is_worth_settling() && ack.range->last_pos < ack.pos);
  };
  std::size_t last_index = SIZE_MAX;
  const auto find_range = [&](store::Source& source, std::size_t index) {
    Chosen& ack = chosen_[index];
    if (index > last_index || (index > 0 && events >= most_events)) return;
    chat::AckedRange range = chat::find_acked_range(source, policy_, ack.user, ack.pos);
    if (source.has_missed()) return;
    events += range.reads;
    ack.range = std::move(range);
    if (is_unfinished(ack)) last_index = index;
  };
  store.read({.count = chosen_.size(), .run = find_range, .place = store::Readings::Place::owner});

  const auto unfinished = std::ranges::find_if(chosen_, is_unfinished);
  last_has_more_ = unfinished != chosen_.end() && unfinished->range;
  chosen_.erase(last_has_more_ ? unfinished + 1 : unfinished, chosen_.end());
}

void Receipts::settle(chat::State& state) {
  for (const Chosen& ack : chosen_) {
    if (caution_.failures() > 0) {
      // It makes no receipts. Left where it is, every later acknowledgement would meet the same damage.
      std::uint64_t& acked_pos = state.user(ack.user).acked_pos;
      acked_pos = std::max(acked_pos, ack.pos);
    } else if (ack.range->is_worth_settling()) {
      chat::settle_ack(state, policy_, ack.user, *ack.range);
    }
  }
}

void Receipts::note_commit(store::Mark mark) {
  if (chosen_.empty()) return;
  caution_.widen();
  if (last_has_more_) {
    chosen_.pop_back();
    awaited_ = mark;
  }
  for (; !chosen_.empty(); chosen_.pop_back()) acks_.drop_first();
}

void Receipts::narrow() {
  caution_.narrow(chosen_.size());
  chosen_.clear();
  if (caution_.failures() < 2) return;
  acks_.drop_first();
  caution_.widen();
}

}  // namespace bida::engine
