#include "client/core/edits.hpp"

#include <algorithm>

#include "client/core/view.hpp"

namespace bida::client {
namespace {

/// An edit that has no `baseRev` is sent at once and as it is, since it may have been sent before.
void raise_base_of_next_edit(Ledger& ledger, const OutboxEntry& answered, std::uint64_t rev) {
  const auto next = ledger.read().first_edit(answered.chat, answered.seq);
  if (!next || next->order < answered.order) return;
  const Json frame = parse_stored(next->frame);
  const std::optional<std::uint64_t> base_rev = frame["baseRev"].integer();
  if (!base_rev || *base_rev >= rev) return;
  const std::string rebased = with_field(frame, "baseRev", std::to_string(rev));
  ledger.edit_totals().pending_bytes -= next->frame.size();
  ledger.edit_totals().pending_bytes += rebased.size();
  ledger.write().rewrite_request(next->order, rebased);
}

}  // namespace

// The answered rev covers an own edit whose event has yet to come, and a message that this device does not hold.
std::uint64_t base_rev_for(const Ledger& ledger, std::string_view chat, std::uint64_t seq,
                           std::optional<std::uint64_t> seen_rev) {
  const std::optional<Message> known = known_message(ledger, chat, seq);
  if (seen_rev && (!known || known->rev != *seen_rev)) return *seen_rev;
  return std::max(known ? known->rev : 0, ledger.read().answered_rev(chat, seq));
}

std::string with_current_base(const Ledger& ledger, const Json& edit) {
  const std::uint64_t rev = base_rev_for(ledger, edit["chat"].string(), number_of(edit["seq"]));
  return with_field(edit, "baseRev", std::to_string(rev));
}

bool awaits_earlier_edit(const Ledger& ledger, const OutboxEntry& entry) {
  if (entry.type != "edit" || entry.chat.empty()) return false;
  const auto first = ledger.read().first_edit(entry.chat, entry.seq);
  return first && first->order < entry.order && !parse_stored(entry.frame)["baseRev"].is_null();
}

void on_edit_stored(Ledger& ledger, const OutboxEntry& edit, std::uint64_t rev) {
  // A window's copy does not count here, since it goes when the window is closed.
  const std::optional<Message> held = held_message(ledger, edit.chat, edit.seq);
  if (rev > std::max(held ? held->rev : 0, ledger.read().answered_rev(edit.chat, edit.seq))) {
    ledger.write().put_answered_rev(edit.chat, edit.seq, rev);
  }
  raise_base_of_next_edit(ledger, edit, rev);
}

void on_edit_refused(Ledger& ledger, const OutboxEntry& edit) {
  raise_base_of_next_edit(ledger, edit, number_of(parse_stored(edit.frame)["baseRev"]));
}

}  // namespace bida::client
