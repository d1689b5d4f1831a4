// Which rev an edit is based on.
//
// An edit carries the rev that its user saw, and the server refuses it if the message has another. A second edit of
// the same message cannot know its base until the first is answered: guessing the next rev would let it overwrite an
// edit from elsewhere that made the first one fail. So it waits unsent, and takes its base from the first one's
// outcome.
#pragma once

#include <optional>

#include "client/core/ledger.hpp"
#include "client/core/message_json.hpp"

namespace bida::client {

/// The base for an edit that is made now. `seen_rev` is what the app says that its user saw.
std::uint64_t base_rev_for(const Ledger& ledger, std::string_view chat, std::uint64_t seq,
                           std::optional<std::uint64_t> seen_rev = {});
/// An edit's frame, with base_rev_for() as its `baseRev`.
std::string with_current_base(const Ledger& ledger, const Json& edit);
/// Whether this entry must not be sent yet.
bool awaits_earlier_edit(const Ledger& ledger, const OutboxEntry& entry);

// Inside a transaction, once `edit` is no longer pending. Both give the next edit of that message its base.

void on_edit_stored(Ledger& ledger, const OutboxEntry& edit, std::uint64_t rev);
void on_edit_refused(Ledger& ledger, const OutboxEntry& edit);

}  // namespace bida::client
