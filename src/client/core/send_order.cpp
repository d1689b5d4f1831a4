#include "client/core/send_order.hpp"

#include "client/core/edits.hpp"

namespace bida::client {
namespace {

constexpr std::size_t first_batch_entries = 4;

}  // namespace

void SendOrder::fill(Now now, std::vector<std::string>& frames) {
  if (ledger_.totals().pending == 0) return;
  // The batches start small, so that an edit which has to wait does not cost a window's worth of reading each time.
  for (std::size_t limit = first_batch_entries;; limit *= 2) {
    std::vector<OutboxEntry> entries = next_after(sent_through_order_, limit);
    for (OutboxEntry& entry : entries) {
      if (awaits_earlier_edit(ledger_, entry)) {
        if (window_.has_stalled()) pass_waiting_chats(now, frames);
        return;
      }
      const bool has_passed = entry.order <= passed_through_order_ && window_.holds(entry.id);
      if (!has_passed && !send(now, entry, frames)) return;
      sent_through_order_ = entry.order;
    }
    if (entries.size() < limit) return;
  }
}

void SendOrder::clear() {
  sent_through_order_ = 0;
  passed_through_order_ = 0;
  waiting_chats_.clear();
}

std::vector<OutboxEntry> SendOrder::next_after(std::uint64_t order, std::size_t limit) const {
  return ledger_.read().pending_requests(order, std::min(limit, window_.free_slots()), window_.free_bytes());
}

void SendOrder::pass_waiting_chats(Now now, std::vector<std::string>& frames) {
  passed_through_order_ = std::max(passed_through_order_, sent_through_order_);
  while (true) {
    std::vector<OutboxEntry> entries = next_after(passed_through_order_, window_.free_slots());
    if (entries.empty()) return;
    for (OutboxEntry& entry : entries) {
      if (awaits_earlier_edit(ledger_, entry)) waiting_chats_.insert(entry.chat);
      if (!waiting_chats_.contains(entry.chat) && !send(now, entry, frames)) return;
      passed_through_order_ = entry.order;
    }
  }
}

bool SendOrder::send(Now now, OutboxEntry& entry, std::vector<std::string>& frames) {
  if (!window_.fits(entry.frame.size())) return false;
  window_.push(now, {.id = std::move(entry.id), .bytes = entry.frame.size(), .order = entry.order});
  frames.push_back(std::move(entry.frame));
  return true;
}

}  // namespace bida::client
