#include "server/files/ledger.hpp"

#include <utility>

#include "server/clock.hpp"

namespace bida::server {

Ledger::Ledger(EngineThread& engine, store::Store& store)
    : engine_(engine), store_(store), borrowed_(store, [&engine](const std::function<void()>& work) {
        return engine.ready() && engine.borrow_store(work);
      }) {}

void Ledger::read(const Decide& work) {
  const auto run = [&](store::Source& source, std::size_t /*only*/) {
    chat::State state(source, read_clock().unix_ms);
    work(state);
  };
  const auto read_store = [&] { store_.read({.run = run, .place = store::Readings::Place::background}); };
  try {
    if (!engine_.while_store_is_open(read_store)) throw store::Failure("the store has failed");
  } catch (const store::Damaged& damage) {
    engine_.damage_log().note(damage);
    throw;
  }
}

void Ledger::commit(const Decide& work) {
  Waiter own{work};
  std::unique_lock lock(mutex_);
  waiting_.push_back(&own);
  committed_.wait(lock, [&] { return own.done || !is_committing_; });
  if (!own.done) {
    is_committing_ = true;
    const std::vector<Waiter*> waiters = std::exchange(waiting_, {});
    lock.unlock();
    std::exception_ptr failure;
    try {
      commit_together(waiters);
    } catch (const store::Failure&) {
      failure = std::current_exception();
    }
    lock.lock();
    for (Waiter* waiter : waiters) {
      waiter->done = true;
      waiter->had_company = waiters.size() > 1;
      waiter->failure = failure;
    }
    is_committing_ = false;
    committed_.notify_all();
  }
  lock.unlock();
  try {
    if (own.failure) std::rethrow_exception(own.failure);
  } catch (const store::Damaged&) {
    if (!own.had_company) throw;
    // Only the work that needs the damaged data is to fail.
    commit_together({&own});
  }
}

void Ledger::commit_together(const std::vector<Waiter*>& waiters) {
  borrowed_.transact([&](store::Source& source) {
    chat::State state(source, read_clock().unix_ms);
    for (const Waiter* waiter : waiters) waiter->work(state);
    return state.take_changes();
  });
}

}  // namespace bida::server
