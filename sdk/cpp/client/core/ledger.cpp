#include "client/core/ledger.hpp"

#include "protocol/error.hpp"
#include "protocol/json.hpp"

namespace bida::client {

Error storage_error(const StoreError& cause) {
  return {"storage", std::string("cannot use the state file: ") + cause.what()};
}

Ledger::Ledger(Store& store, Notices& published)
    : store_(store), published_(published), meta_(store.meta()), totals_(store.outbox_totals()) {}

Status Ledger::transact(const std::function<void()>& work) {
  protocol::invariant(!in_transaction_, "the SDK's transactions do not nest");
  in_transaction_ = true;
  const Meta saved_meta = meta_;
  const OutboxTotals saved_totals = totals_;
  try {
    work();
    if (meta_ != saved_meta) write().put_meta(meta_);
    if (begun_) store_.commit();
  } catch (const StoreError& error) {
    if (begun_) store_.rollback();
    begun_ = false;
    in_transaction_ = false;
    meta_ = saved_meta;
    totals_ = saved_totals;
    staged_ = {};
    steps_after_commit_.clear();
    return storage_error(error);
  }
  begun_ = false;
  in_transaction_ = false;
  published_.absorb(staged_);
  for (const auto& step : steps_after_commit_) step();
  steps_after_commit_.clear();
  if (purge_due_) purge();
  return Done{};
}

Store& Ledger::write() {
  protocol::invariant(in_transaction_, "the SDK writes only inside a transaction");
  if (!begun_) store_.begin();
  begun_ = true;
  return store_;
}

void Ledger::advance_cursor(Cursor event) {
  protocol::invariant(in_transaction_ && event.pos == pos() + 1, "the cursor moves only over contiguous saved events");
  meta_.cursor = event;
}

void Ledger::erase_content(std::string_view chat, std::uint64_t first_seq, std::uint64_t last_seq) {
  write().blank_queued(chat, first_seq, last_seq);
  staged_.forget_content(chat, first_seq, last_seq);
  published_.forget_content(chat, first_seq, last_seq);
  ++erasures_;
  purge_after_commit();
}

void Ledger::doubt_content(std::string_view chat, Doubt doubt) {
  write().doubt_queued(chat, doubt);
  staged_.forget_content(chat, 0, protocol::max_integer);
  published_.forget_content(chat, 0, protocol::max_integer);
  ++erasures_;
}

void Ledger::erase_everything() {
  published_.forget_all_content();
  ++erasures_;
  write().erase_everything();
  meta_ = {.user = meta_.user, .queues_messages = meta_.queues_messages};
  totals_ = {};
  staged_.everything_changed();
  purge_after_commit();
}

void Ledger::purge() {
  try {
    store_.purge();
    purge_due_ = false;
  } catch (const StoreError&) {
    // The commit stands. The purge is still due, and is tried again after the next transaction.
  }
}

}  // namespace bida::client
