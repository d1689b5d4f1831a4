#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "client/core/file_index.hpp"
#include "client/core/ledger.hpp"
#include "client/core/request_window.hpp"

namespace bida::client {

/// Decides which writes one connection is given next.
///
/// They go in the outbox's order, and stop when the window is full, at an edit that awaits an earlier edit's answer, or
/// at the end of a stream whose message has no seq yet. While the server is holding a write back, two kinds go ahead:
/// - Those that the server lets overtake, so that the user can still read, recall and block.
/// - Writes to other chats than the waiting edit's. A server whose check of the earlier edit keeps failing gives it up
///   only once it has a later request to check.
///
/// A request with files to upload steps aside into a lane, so that the others go on. The writes that must not pass it
/// queue up behind it there: see lane_of(). They wait for its answer, since that may ask for a file to be uploaded
/// again.
class SendOrder {
 public:
  SendOrder(const Ledger& ledger, FileIndex& files, RequestWindow& window)
      : ledger_(ledger), files_(files), window_(window) {}

  /// Adds as many writes to the window and to `frames` as may go now. Throws StoreError.
  void fill(Now now, std::vector<std::string>& frames);
  /// The next connection starts at the oldest pending write.
  void clear();

 private:
  struct Waiting {
    std::uint64_t order = 0;
    std::string id{};
    bool ends_stream = false;
    bool is_sent = false;
  };
  using Lane = std::deque<Waiting>;

  bool belongs_in_lane(const OutboxEntry& entry) const;
  /// Returns false, and does nothing, for a write that needs no lane.
  bool step_aside(Now now, const OutboxEntry& entry, std::vector<std::string>& frames);
  void send_from(Lane& lane, Now now, std::vector<std::string>& frames);
  std::vector<OutboxEntry> next_after(std::uint64_t order, std::size_t limit) const;
  void send_in_order(Now now, std::vector<std::string>& frames);
  void send_ahead(Now now, std::vector<std::string>& frames);
  /// Returns false if the window has no room for it.
  bool send(Now now, OutboxEntry& entry, std::vector<std::string>& frames);

  const Ledger& ledger_;
  FileIndex& files_;
  RequestWindow& window_;
  std::map<std::string, Lane> lanes_;  // None is empty. They hold writes up to the next member's order.
  std::uint64_t sent_through_order_ = 0;
  std::uint64_t searched_through_order_ = 0;  // How far send_ahead() has looked. The next two say what it left unsent.
  std::set<std::string> waiting_chats_;
  bool left_one_for_lack_of_room_ = false;
};

}  // namespace bida::client
