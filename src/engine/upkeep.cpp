#include "engine/upkeep.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "chat/deletion.hpp"
#include "chat/inbox.hpp"
#include "chat/receipts.hpp"
#include "chat/touches.hpp"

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
constexpr std::size_t users_swept_per_step = 512;
constexpr std::size_t inboxes_cut_per_step = 16;
/// What has expired must be gone within the retention period again, or within this if it is less.
constexpr std::chrono::milliseconds longest_overstay = 1h;
constexpr int sweeps_per_overstay = 3;
constexpr auto purge_poll = 100ms;

}  // namespace

Upkeep::Upkeep(const Options& options, bool shared)
    : options_(options), shared_(shared), acks_(shared ? GatheredAcks::Pace() : ack_pace) {}

void Upkeep::forget() {
  acks_.clear();
  chosen_.clear();
  sweep_step_.reset();
  deleting_ = true;
  // The purge itself may have failed, for want of room say. Tried again at once, it would keep the server down.
  purge_due_ = never;
}

void Upkeep::do_chores(chat::State& state, Now now) {
  if (deleting_) deleting_ = chat::continue_deletion(state, options_.policy);
  if (now.steady >= sweep_due_) sweep_step_ = sweep(state, now);
}

Upkeep::SweepStep Upkeep::sweep(chat::State& state, Now now) const {
  const auto retention_ms = static_cast<std::uint64_t>(options_.inbox_retention.count());
  const std::uint64_t cutoff_ms = now.unix_ms - std::min(now.unix_ms, retention_ms);
  const auto users = state.committed().users(swept_to_, users_swept_per_step);
  SweepStep step{swept_to_};
  std::size_t cut = 0;
  for (const auto& [id, user] : users) {
    if (chat::has_expired_events(user, cutoff_ms)) {
      if (++cut > inboxes_cut_per_step || !chat::drop_expired_events(state, id, cutoff_ms)) return step;
    }
    step.swept_to = id;
  }
  return users.size() == users_swept_per_step ? step : SweepStep{.last = true};
}

Instant Upkeep::acks_deadline() const {
  if (acks_.empty()) return never;
  return hurried_ ? Instant() : acks_.line().front().due + (shared_ ? shared_ack_gathering : ack_patience);
}

void Upkeep::choose_acks(Now now) {
  if (shared_ && now.steady < acks_deadline()) return;
  for (const GatheredAcks::Entry& entry : acks_.line()) {
    if (chosen_.size() == users_settled_per_step || (entry.due > now.steady && !hurried_)) return;
    chosen_.push_back({entry.user, entry.pos});
  }
}

void Upkeep::add_touches(store::Store& store, Touches& touches) {
  std::vector<std::optional<chat::AckedRange>> ranges(chosen_.size());
  std::atomic<std::uint64_t> events = 0;
  const auto want_of = [&](std::size_t index) {
    return store::Want{store::Want::Kind::unsettled, chosen_[index].user, 0, chosen_[index].pos};
  };
  store.read(chosen_.size(), want_of, [&](Source& source, std::size_t index) {
    if (index > 0 && events >= shared_events_settled_per_step) return;
    events +=
        ranges[index].emplace(chat::find_acked_range(source, chosen_[index].user, chosen_[index].pos)).inbox.count;
  });
  const auto put_off = std::find_if(ranges.begin(), ranges.end(), [](const auto& range) { return !range; });
  chosen_.resize(static_cast<std::size_t>(put_off - ranges.begin()));
  for (std::size_t index = 0; index < chosen_.size(); ++index) {
    chosen_[index].set_aside = !ranges[index]->worth_settling();
    if (!chosen_[index].set_aside) chat::add_touches(touches, *ranges[index]);
  }
}

void Upkeep::settle_acks(chat::State& state) {
  bool go_on = true;
  std::uint64_t events = 0;
  for (ChosenAck& ack : chosen_) {
    go_on = go_on && events < events_settled_per_step;
    if (go_on && !ack.set_aside) {
      events += ack.pos - std::min(ack.pos, state.user(ack.user).acked_pos);
      go_on = chat::settle_ack(state, options_.policy, ack.user, ack.pos);
    }
    ack.settled = go_on;
  }
}

void Upkeep::finish_acks() {
  for (const ChosenAck& ack : chosen_) {
    if (ack.settled) acks_.drop_first();
  }
  chosen_.clear();
}

void Upkeep::note_commit(const Changes& changes, Now now) {
  if (!changes.deletions.empty()) note_deletion();
  finish_acks();
  if (!sweep_step_) return;
  const SweepStep step = *std::exchange(sweep_step_, std::nullopt);
  swept_to_ = step.swept_to;
  if (!step.last) return;
  sweep_due_ = now.steady + std::min(options_.inbox_retention, longest_overstay) / sweeps_per_overstay;
  purge_due_ = std::min(purge_due_, now.steady);
}

void Upkeep::purge(store::Store& store, Now now) {
  if (now.steady >= purge_due_) purge_due_ = store.purge_erased() ? now.steady + purge_poll : never;
}

Instant Upkeep::deadline() const {
  return deleting_ ? Instant() : std::min({acks_deadline(), sweep_due_, purge_due_});
}

}  // namespace bida::engine
