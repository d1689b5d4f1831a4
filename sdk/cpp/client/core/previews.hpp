#pragma once

#include <deque>

#include "client/core/loader.hpp"
#include "client/core/outbox.hpp"

namespace bida::client {

/// Whether this is a clear or a profile of this user's own. The app is shown those for as long as they are pending.
bool is_preview(const OutboxEntry& entry);

/// Keeps a preview pending from its `ok` until its event has been saved, so that the screen does not go back in
/// between. A write that changes nothing has no event, so it waits for the cursor to reach a later query's `head`.
class Previews {
 public:
  Previews(Loader& loader, Outbox& outbox) : loader_(loader), outbox_(outbox) {}

  /// Takes the `ok` for the entry that was sent with that order.
  void add(std::uint64_t order, const Json& ok) { waiting_.push_back({order, ok, loader_.load_blocks()}); }
  /// Inside a transaction: hands the outbox the answers whose events have come.
  void settle();
  /// The writes are still pending, so the next connection sends them again.
  void on_disconnect();

 private:
  struct Waiting {
    std::uint64_t order = 0;
    Json ok{};
    Ticket barrier = 0;
  };

  Loader& loader_;
  Outbox& outbox_;
  std::deque<Waiting> waiting_;
};

}  // namespace bida::client
