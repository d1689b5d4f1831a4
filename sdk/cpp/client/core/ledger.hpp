#pragma once

#include <functional>
#include <vector>

#include "bida/result.hpp"
#include "client/core/notices.hpp"
#include "client/core/store.hpp"

namespace bida::client {

Error storage_error(const StoreError& cause);

/// Copies of messages in memory, which the open windows keep. The store may not hold them.
class MessageCache {
 public:
  MessageCache() = default;
  MessageCache(const MessageCache&) = delete;
  MessageCache& operator=(const MessageCache&) = delete;
  virtual ~MessageCache() = default;

  /// Inside a transaction: what is known of that chat no longer holds. An empty `chat` stands for all.
  virtual void on_dropped(std::string_view chat) = 0;
  /// As of the last commit. Null if there is no copy.
  virtual const Message* find(std::string_view chat, std::uint64_t seq) const = 0;
};

/// Runs the transactions on the store, and owns the state in memory that must commit or roll back with them: the
/// cursor, the outbox's totals and the notices for the app. A failed transaction leaves no trace.
class Ledger {
 public:
  /// Throws StoreError.
  Ledger(Store& store, Notices& published);

  void set_cache(MessageCache& cache) { cache_ = &cache; }
  /// Null unless one was set.
  MessageCache* cache() const { return cache_; }

  /// Runs `work` as one transaction, which costs nothing if it writes nothing. Transactions do not nest.
  Status transact(const std::function<void()>& work);

  Store& read() const { return store_; }
  const Meta& meta() const { return meta_; }
  const OutboxTotals& totals() const { return totals_; }
  std::uint64_t pos() const { return meta_.cursor ? meta_.cursor->pos : 0; }
  /// Grows whenever content is erased, so that copies in memory can be told to be out of date.
  std::uint64_t erasures() const { return erasures_; }

  // The rest may be called only inside a transaction.

  Store& write();
  /// Moves the cursor to the event that this transaction has just applied, which must be the next in the inbox.
  void advance_cursor(Cursor event);
  Meta& edit_meta() { return meta_; }
  OutboxTotals& edit_totals() { return totals_; }
  /// Published by the commit.
  Notices& notices() { return staged_; }
  /// Takes those messages' content from the handlers' queues, and has the disk purged after the commit.
  void erase_content(std::string_view chat, std::uint64_t first_seq, std::uint64_t last_seq);
  /// Keeps a chat's content from the handlers until the loader has asked the server which of it is still there. An
  /// empty `chat` stands for all.
  void doubt_content(std::string_view chat, Doubt doubt);
  /// Leaves a store that knows only its user and whether it has a message handler.
  void erase_everything();
  void purge_after_commit() { purge_due_ = true; }
  /// Runs the steps in order once the transaction has committed, and never if it fails. They must not use the store.
  void after_commit(std::function<void()> step) { steps_after_commit_.push_back(std::move(step)); }

 private:
  void purge();

  Store& store_;
  Notices& published_;
  MessageCache* cache_ = nullptr;
  Notices staged_;
  std::vector<std::function<void()>> steps_after_commit_;
  Meta meta_;
  OutboxTotals totals_;
  std::uint64_t erasures_ = 0;
  bool in_transaction_ = false;
  bool begun_ = false;  // The store has been told to begin, which waits for the first write.
  bool purge_due_ = false;
};

}  // namespace bida::client
