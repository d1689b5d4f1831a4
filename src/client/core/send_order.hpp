#pragma once

#include <set>
#include <string>
#include <vector>

#include "client/core/ledger.hpp"
#include "client/core/window.hpp"

namespace bida::client {

/// Decides which writes one connection is given next.
///
/// They go in the outbox's order, and stop at an edit that awaits an earlier edit's answer. If answers have stalled,
/// writes to other chats pass that edit: a server whose check of the earlier one keeps failing gives it up only once
/// it has a later request to check.
class SendOrder {
 public:
  SendOrder(const Ledger& ledger, Window& window) : ledger_(ledger), window_(window) {}

  /// Adds as many writes to the window and to `frames` as may go now. Throws StoreError.
  void fill(Now now, std::vector<std::string>& frames);
  /// The next connection starts at the oldest pending write.
  void clear();

 private:
  std::vector<OutboxEntry> next_after(std::uint64_t order, std::size_t limit) const;
  void pass_waiting_chats(Now now, std::vector<std::string>& frames);
  /// Returns false if the window has no room for it.
  bool send(Now now, OutboxEntry& entry, std::vector<std::string>& frames);

  const Ledger& ledger_;
  Window& window_;
  std::uint64_t sent_through_order_ = 0;
  std::uint64_t passed_through_order_ = 0;  // Up to here, the writes outside waiting_chats_ have been sent.
  std::set<std::string> waiting_chats_;
};

}  // namespace bida::client
