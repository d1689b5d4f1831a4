#pragma once

#include <map>
#include <set>

#include "store/postgres/snapshot.hpp"
#include "store/postgres/view.hpp"

namespace bida::store::postgres {

/// One attempt at a commit. Before it reads a row it locks that row or its owner's, as the row's table declares.
///
/// Locks go in one order, by Table::lock_order and then by key, so transactions cannot deadlock. To keep to it, the
/// reads that a rehearsal has missed wait until none under an earlier table is left. A lock that turns out to be needed
/// out of order is waited for only briefly; the Conflict then leads to an attempt that takes it in order.
class Transaction final : public View {
 public:
  struct Lock {
    const Table* table = nullptr;
    std::string key;

    bool operator<(const Lock& other) const {
      return std::tie(table->lock_order, key) < std::tie(other.table->lock_order, other.key);
    }
  };
  using LockSet = std::set<Lock>;

  /// `asked_for` collects the locks from one attempt to the next. Each attempt begins by taking them.
  Transaction(Connection& connection, Common& common, LockSet& asked_for);

  /// One round trip, after which only the COMMIT is left to send.
  void write(const Changes& changes);
  Horizon roll_back();

 private:
  static std::optional<Lock> lock_for(const Read& read);

  void fetch(std::vector<Read> reads, bool needed) override;
  std::uint64_t take_number() override;
  [[nodiscard]] bool is_placeholder(const Read& read) const override;
  /// Whether the rows under `locks`, which are fetched, name nothing but what the `waiting` reads are about to lock.
  bool name_no_others(const LockSet& locks, const std::vector<Read>& waiting);
  void begin();
  void send_locks(const LockSet& locks);
  bool may_scan_queue(const Table& queue);

  LockSet& asked_for_;  ///< all of which this attempt holds, unless it has failed
  /// A row that is not there is inserted to be locked. It counts as absent, and is removed again unless it is written.
  LockSet placeholders_;
  std::map<char, bool> queues_;  ///< by code: whether it has that queue's lock
  bool has_begun_ = false;
};

}  // namespace bida::store::postgres
