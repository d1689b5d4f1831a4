#include "engine/upkeep.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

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
/// What has expired must be gone within the retention period again, or within this if it is less.
constexpr std::chrono::milliseconds longest_overstay = 1h;
constexpr int sweeps_per_overstay = 3;
constexpr auto purge_poll = 100ms;

}  // namespace

Upkeep::Upkeep(const Options& options, bool shared)
    : options_(options),
      shared_(shared),
      acks_(shared ? GatheredAcks::Pace() : ack_pace),
      acks_caution_(users_settled_per_step) {}

void Upkeep::forget() {
  acks_.clear();
  forget_step();
  deleting_ = true;
  // The purge's own checkpoint may have failed. Tried again at once, it would keep the server down.
  purge_due_ = never;
}

void Upkeep::forget_step() {
  chosen_.clear();
  sweep_.forget_step();
  deletion_in_step_ = false;
}

void Upkeep::do_chores(chat::State& state, Now now) {
  delete_some(state);
  sweep_some(state, now);
}

void Upkeep::delete_some(chat::State& state) {
  if (!deleting_) return;
  deletion_.messages = deletion_caution_.items();
  deletion_.omit = static_cast<chat::DeletionCourse::Omit>(deletion_caution_.failures());
  deletion_in_step_ = true;
  deleting_ = chat::continue_deletion(state, options_.policy, deletion_);
}

std::optional<std::string> Upkeep::narrow_deletion() {
  forget_step();
  if (deletion_.omit == chat::DeletionCourse::Omit::the_user) {
    // The deletion's own record is damaged. It is tried again once something says that there is one under way.
    deleting_ = false;
    deletion_caution_.widen();
  } else {
    deletion_caution_.narrow(deletion_.messages);
  }
  const bool omits = deletion_caution_.failures() > 0 && !deletion_.user.empty();
  return omits ? std::optional(deletion_.user) : std::nullopt;
}

std::uint64_t Upkeep::cutoff_ms(Now now) const {
  return now.unix_ms - std::min(now.unix_ms, static_cast<std::uint64_t>(options_.inbox_retention.count()));
}

void Upkeep::sweep_some(chat::State& state, Now now) {
  if (now.steady >= sweep_due_) sweep_.step(state, cutoff_ms(now));
}

void Upkeep::narrow_sweep(store::Store& store, Now now) {
  if (sweep_.narrow(store, cutoff_ms(now))) end_sweep(now);
}

void Upkeep::end_sweep(Now now) {
  sweep_due_ = now.steady + std::min(options_.inbox_retention, longest_overstay) / sweeps_per_overstay;
  purge_due_ = std::min(purge_due_, now.steady);
}

Instant Upkeep::acks_deadline() const {
  if (acks_.empty()) return never;
  return hurried_ ? Instant() : acks_.line().front().due + (shared_ ? shared_ack_gathering : ack_patience);
}

void Upkeep::choose_acks(Now now) {
  if (shared_ && now.steady < acks_deadline()) return;
  for (const GatheredAcks::Entry& entry : acks_.line()) {
    if (chosen_.size() == acks_caution_.items() || (entry.due > now.steady && !hurried_)) return;
    chosen_.push_back({entry.user, entry.pos});
  }
}

void Upkeep::add_touches(store::Store& store, Touches& touches) {
  if (acks_caution_.failures() > 0) return;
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
    if (acks_caution_.failures() > 0) {
      // It makes no receipts. Left where it is, every later acknowledgement would meet the same damage.
      std::uint64_t& acked_pos = state.user(ack.user).acked_pos;
      acked_pos = std::max(acked_pos, ack.pos);
    } else if (go_on && !ack.set_aside) {
      events += ack.pos - std::min(ack.pos, state.user(ack.user).acked_pos);
      go_on = chat::settle_ack(state, options_.policy, ack.user, ack.pos);
    }
    ack.settled = go_on;
  }
}

void Upkeep::narrow_acks(std::size_t chosen) {
  forget_step();
  acks_caution_.narrow(chosen);
  if (acks_caution_.failures() < 2) return;
  acks_.drop_first();
  acks_caution_.widen();
}

void Upkeep::finish_acks() {
  if (!chosen_.empty()) acks_caution_.widen();
  for (const ChosenAck& ack : chosen_) {
    if (ack.settled) acks_.drop_first();
  }
  chosen_.clear();
}

void Upkeep::note_commit(const Changes& changes, Now now) {
  if (!changes.deletions.empty()) note_deletion();
  finish_acks();
  if (std::exchange(deletion_in_step_, false)) deletion_caution_.widen();
  if (sweep_.note_commit()) end_sweep(now);
}

void Upkeep::purge(store::Store& store, Now now) {
  if (now.steady >= purge_due_) purge_due_ = store.purge_erased() ? now.steady + purge_poll : never;
}

Instant Upkeep::deadline() const {
  return deleting_ ? Instant() : std::min({acks_deadline(), sweep_due_, purge_due_});
}

}  // namespace bida::engine
