#pragma once

#include <deque>

#include "client/core/loader.hpp"
#include "client/core/outbox.hpp"

namespace bida::client {

/// Holds back the news of an edit's conflict until the device has caught up with the other edit, so that the app shows
/// the text that won, and a retry can succeed. It looks the message up, since the device may not hold it.
class Conflicts {
 public:
  Conflicts(Ledger& ledger, Loader& loader, Outbox& outbox) : ledger_(ledger), loader_(loader), outbox_(outbox) {}

  /// Inside a transaction: takes the `conflict` for the entry that was sent with that order.
  void add(std::uint64_t order, const Json& refusal);
  /// Inside a transaction: fails the edits whose lookups have been answered.
  void settle();
  /// The edits are still pending, so the next connection sends them again and gets the same refusals.
  void on_disconnect();

 private:
  struct Waiting {
    std::uint64_t order = 0;
    std::string chat{};
    std::uint64_t seq = 0;
    Json refusal{};
    Ticket lookup = 0;
  };

  Ledger& ledger_;
  Loader& loader_;
  Outbox& outbox_;
  std::deque<Waiting> waiting_;
};

}  // namespace bida::client
