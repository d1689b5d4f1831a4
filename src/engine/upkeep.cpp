#include "engine/upkeep.hpp"

#include <algorithm>

#include "chat/deletion.hpp"
#include "chat/inbox.hpp"
#include "chat/receipts.hpp"

namespace bida::engine {

using namespace model;
using namespace std::chrono_literals;

namespace {

/// Acknowledgements are gathered for this long, so that a busy chat gets few receipts.
constexpr auto ack_gathering = 400ms;
constexpr std::size_t users_settled_per_step = 32;
constexpr std::size_t users_swept_per_step = 512;
constexpr std::size_t inboxes_cut_per_step = 16;
/// What has expired must be gone within the retention period again, or within this if it is less.
constexpr std::chrono::milliseconds longest_overstay = 1h;
constexpr int sweeps_per_overstay = 3;
constexpr auto purge_poll = 100ms;

}  // namespace

void Upkeep::note_ack(const std::string& user, std::uint64_t pos, Now now) {
  std::uint64_t& highest = acks_[user];
  highest = std::max(highest, pos);
  acks_due_ = std::min(acks_due_, now.steady + ack_gathering);
}

void Upkeep::forget() {
  acks_.clear();
  settled_to_.clear();
  acks_due_ = never;
  deleting_ = true;
}

void Upkeep::run(chat::State& state, Now now) {
  if (deleting_) deleting_ = chat::continue_deletion(state);
  if (now.steady >= acks_due_) {
    settle_acks(state);
    if (settled_to_.empty()) acks_due_ = acks_.empty() ? never : now.steady + ack_gathering;
  }
  if (now.steady >= sweep_due_) sweep(state, now);
}

// One pass goes through the users in order, over several batches. Who acknowledges again behind it waits for the next.
void Upkeep::settle_acks(chat::State& state) {
  auto next = acks_.lower_bound(settled_to_);
  for (std::size_t count = 0; next != acks_.end() && count < users_settled_per_step; ++count) {
    if (!chat::settle_ack(state, policy_, next->first, next->second)) break;
    next = acks_.erase(next);
  }
  settled_to_ = next == acks_.end() ? "" : next->first;
}

void Upkeep::sweep(chat::State& state, Now now) {
  const auto retention_ms = static_cast<std::uint64_t>(retention_.count());
  const std::uint64_t cutoff_ms = now.unix_ms - std::min(now.unix_ms, retention_ms);
  const auto users = state.committed().users(swept_to_, users_swept_per_step);
  std::size_t cut = 0;
  for (const auto& [id, user] : users) {
    if (chat::has_expired_events(user, cutoff_ms)) {
      if (++cut > inboxes_cut_per_step || !chat::drop_expired_events(state, id, cutoff_ms)) return;
    }
    swept_to_ = id;
  }
  if (users.size() == users_swept_per_step) return;
  swept_to_.clear();
  sweep_due_ = now.steady + std::min(retention_, longest_overstay) / sweeps_per_overstay;
  purge_due_ = std::min(purge_due_, now.steady);
}

void Upkeep::purge(store::Store& store, Now now) {
  if (now.steady >= purge_due_) purge_due_ = store.purge_erased() ? now.steady + purge_poll : never;
}

Instant Upkeep::deadline() const {
  return deleting_ ? Instant() : std::min({acks_due_, sweep_due_, purge_due_});
}

}  // namespace bida::engine
