#pragma once

#include <functional>
#include <utility>

#include "store/hook_store.hpp"
#include "store/local/journal_store.hpp"

namespace bida::store {

/// The webhooks of a single machine. The store belongs to another thread, so each call borrows it from there.
class JournalHookStore final : public HookStore {
 public:
  /// Runs the work on the store's thread and waits for it. False if the store has failed.
  using Borrow = std::function<bool(const std::function<void()>&)>;

  JournalHookStore(JournalStore& store, Borrow borrow) : store_(store), borrow_(std::move(borrow)) {}

  bool claim() override { return true; }

  std::vector<model::Hook> first(model::HookQueue queue, std::uint64_t until_ms, std::size_t limit) override {
    std::vector<model::Hook> found;
    with_store([&] { found = store_.hooks().first(queue, until_ms, limit); });
    return found;
  }

  void read(const std::function<void(model::Source&)>& reading) override {
    with_store([&] { reading(store_); });
  }

  void commit(const model::Changes& changes) override {
    with_store([&] { store_.commit(changes); });
  }

  std::uint64_t backlog() override {
    std::uint64_t count = 0;
    with_store([&] { count = store_.hooks().backlog(); });
    return count;
  }

 private:
  void with_store(const std::function<void()>& work) {
    if (!borrow_(work)) throw Failure("the store has failed");
  }

  JournalStore& store_;
  Borrow borrow_;
};

}  // namespace bida::store
