#include "client/core/send_order.hpp"

#include "client/core/edits.hpp"
#include "client/core/previews.hpp"
#include "client/core/stream_ends.hpp"
#include "protocol/error.hpp"

namespace bida::client {
namespace {

constexpr std::size_t first_batch_entries = 4;

/// As protocol::may_overtake(), without parsing the frame. Any other write keeps its place, so a new one is not added.
bool may_overtake(const OutboxEntry& entry) {
  return entry.type == "read" || entry.type == "recall" || entry.type == "block";
}

bool must_wait(const Ledger& ledger, const OutboxEntry& entry) {
  return awaits_beginning(entry) || awaits_earlier_edit(ledger, entry);
}

}  // namespace

void SendOrder::fill(Now now, std::vector<std::string>& frames) {
  if (ledger_.totals().pending == 0) return;
  send_in_order(now, frames);
  if (window_.is_held()) send_ahead(now, frames);
}

void SendOrder::clear() {
  sent_through_order_ = 0;
  searched_through_order_ = 0;
}

std::vector<OutboxEntry> SendOrder::next_after(std::uint64_t order, std::size_t limit) const {
  return ledger_.read().pending_requests(order, std::min(limit, window_.free_slots()), window_.free_bytes());
}

void SendOrder::send_in_order(Now now, std::vector<std::string>& frames) {
  // The batches start small, so that an entry which has to wait does not cost a window's worth of reading each time.
  for (std::size_t limit = first_batch_entries;; limit *= 2) {
    std::vector<OutboxEntry> entries = next_after(sent_through_order_, limit);
    for (OutboxEntry& entry : entries) {
      protocol::invariant(entry.order > sent_through_order_, "the store gives pending writes in the outbox's order");
      if (must_wait(ledger_, entry)) return;
      const bool went_ahead = entry.order <= searched_through_order_ && window_.holds(entry.id);
      if (!went_ahead && !send(now, entry, frames)) return;
      sent_through_order_ = entry.order;
    }
    if (entries.size() < limit) return;
  }
}

void SendOrder::send_ahead(Now now, std::vector<std::string>& frames) {
  if (sent_through_order_ >= searched_through_order_) {
    searched_through_order_ = sent_through_order_;
    waiting_chats_.clear();
    left_one_for_lack_of_room_ = false;
  }
  while (true) {
    std::vector<OutboxEntry> entries = next_after(searched_through_order_, window_.free_slots());
    if (entries.empty()) return;
    for (OutboxEntry& entry : entries) {
      if (must_wait(ledger_, entry)) {
        waiting_chats_.insert(entry.chat);
      } else if (may_overtake(entry)) {
        if (!send(now, entry, frames)) return;
      } else if (!left_one_for_lack_of_room_ && !waiting_chats_.contains(entry.chat)) {
        left_one_for_lack_of_room_ = !send(now, entry, frames);
      }
      searched_through_order_ = entry.order;
    }
  }
}

bool SendOrder::send(Now now, OutboxEntry& entry, std::vector<std::string>& frames) {
  const bool overtakes = may_overtake(entry);
  if (!window_.fits(entry.frame.size(), overtakes)) return false;
  window_.push(now, {.id = std::move(entry.id),
                     .bytes = entry.frame.size(),
                     .may_overtake = overtakes,
                     .order = entry.order,
                     .is_preview = is_preview(entry)});
  frames.push_back(std::move(entry.frame));
  return true;
}

}  // namespace bida::client
