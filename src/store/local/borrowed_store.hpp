#pragma once

#include <functional>
#include <utility>

#include "store/store.hpp"

namespace bida::store {

/// A single machine's store, for the thread of a job. It belongs to the engine's thread, so each call runs there.
class BorrowedStore final : public Store {
 public:
  /// Runs the work on the store's thread, and waits until all that is staged is durable. False if the store has failed.
  using Borrow = std::function<bool(const std::function<void()>&)>;

  BorrowedStore(Store& store, Borrow borrow) : store_(store), borrow_(std::move(borrow)) {}

  /// It is durable when this returns.
  Mark stage(const Decide& decide) override {
    borrow([&] { store_.stage(decide); });
    return 0;
  }

  Mark sync() override { return 0; }

  /// A snapshot would not know where a queue starts, and would walk over all that has left it.
  void read(const Readings& readings) override {
    stage([&](Source& source) {
      for (std::size_t index = 0; index < readings.count; ++index) readings.run(source, index);
      return Changes();
    });
  }

  std::uint64_t queue_length(const Table& queue, std::string_view owner) override {
    std::uint64_t length = 0;
    borrow([&] { length = store_.queue_length(queue, owner); });
    return length;
  }

  std::optional<std::string> pass_damage(const Table& table, std::string_view after) override {
    std::optional<std::string> next;
    borrow([&] { next = store_.pass_damage(table, after); });
    return next;
  }

  /// The engine recovers the store itself, so this only finds out whether it has.
  void recover() override {
    borrow([] {});
  }

 private:
  void borrow(const std::function<void()>& work) {
    if (!borrow_(work)) throw Failure("the store has failed");
  }

  Store& store_;
  Borrow borrow_;
};

}  // namespace bida::store
