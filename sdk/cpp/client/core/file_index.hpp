#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "client/core/store.hpp"

namespace bida::client {

/// The outbox's requests that have copies of files, as of the last commit. It is in memory, so that deciding what to
/// upload and to send next reads nothing. It also says which copies and uploads are no longer needed.
class FileIndex {
 public:
  /// Takes the requests that earlier runs have left.
  explicit FileIndex(const std::vector<OutboxEntry>& entries);

  // The outbox calls these two after each commit that has changed such a request.
  void put(OutboxEntry entry);
  void erase(std::uint64_t order, bool is_stored);

  /// Null unless that is a pending request with copies. The entry has no frame.
  const OutboxEntry* pending(std::uint64_t order) const;
  bool is_uploading(std::uint64_t order) const;
  /// By lane, the orders of the pending requests that await uploads. No lane is empty.
  const std::map<std::string, std::set<std::uint64_t>>& uploading() const { return uploading_; }

  void on_transmitted(std::uint64_t order) { requests_.at(order).may_be_stored = true; }
  /// Whether the request may have reached the server with the uploads that it has now.
  bool may_be_stored(std::uint64_t order) const { return requests_.at(order).may_be_stored; }
  /// Notes that the server was searched for an earlier message with the request's id.
  void on_looked_up(std::uint64_t order);
  bool was_looked_up(std::uint64_t order) const { return requests_.at(order).was_looked_up; }

  bool holds(const std::string& copy) const { return holders_.contains(copy); }
  bool holds_any() const { return !holders_.empty(); }
  /// The copies that the driver may now erase.
  std::vector<std::string> take_released_copies() { return std::exchange(released_copies_, {}); }
  /// Notes an upload that no request will name, which the server may erase. Those of discarded requests are noted too.
  void abandon(std::string upload) { abandoned_uploads_.push_back(std::move(upload)); }
  std::vector<std::string> take_abandoned_uploads() { return std::exchange(abandoned_uploads_, {}); }

 private:
  struct Request {
    OutboxEntry entry{};
    bool may_be_stored = false;
    bool was_looked_up = false;
  };

  void stop_uploading(const OutboxEntry& entry);

  std::map<std::uint64_t, Request> requests_;
  std::map<std::string, std::set<std::uint64_t>> uploading_;
  /// By copy, how many requests have it. During a retry both the old request and the new one do.
  std::map<std::string, std::size_t> holders_;
  std::vector<std::string> released_copies_;
  std::vector<std::string> abandoned_uploads_;
};

}  // namespace bida::client
