// Batches and failure. engine_read.cpp has what a single connection reads.

#include "engine/engine.hpp"

#include <algorithm>
#include <utility>

#include "chat/decide.hpp"

namespace bida::engine {

using namespace model;
using namespace protocol;
using namespace std::chrono_literals;

namespace {

constexpr std::size_t calls_per_batch = 4096;
/// Queries, openings and typing run one by one between commits, so a batch takes fewer of them.
constexpr std::size_t reads_per_batch = 256;
constexpr std::uint64_t weight_per_batch = 8 * mib;
constexpr auto recovery_pause = 500ms;

Bye store_away() {
  return {ByeCode::unavailable, "the server cannot store anything just now; try again"};
}

bool is_write(const Call& call) {
  const auto* request = std::get_if<Request>(&call.what);
  return request != nullptr && std::holds_alternative<Write>(request->action);
}

}  // namespace

Engine::Engine(store::Store& store, bus::Bus* bus, Options options)
    : store_(store), bus_(bus), options_(options), upkeep_(options_.policy, options_.inbox_retention) {
  if (bus_ != nullptr) head_check_due_ = Instant();
}

void Engine::handle(Call call) {
  if (trouble_) {
    if (std::holds_alternative<Open>(call.what)) replies_.push_back({call.connection, store_away()});
    return;
  }
  // A Fetch need not wait its turn, and comes only after Opened.
  if (const auto* fetch = std::get_if<Fetch>(&call.what)) {
    if (Connection* connection = connections_.find(call.connection)) {
      connection->fetch = *fetch;
      connections_.wake(*connection);
    }
    return;
  }
  calls_.push_back(std::move(call));
}

void Engine::write(Now now) {
  if (trouble_) return recover(now);
  guarded(now, [&] {
    run_batch(now);
    upkeep_.purge(store_, now);
  });
}

void Engine::run_batch(Now now) {
  chat::State state(store_, now.unix_ms);
  upkeep_.run(state, now);
  std::vector<Taken> batch = decide_batch(state, now);
  const Changes changes = state.take_changes();
  if (!changes.empty()) store_.commit(changes);

  for (Taken& taken : batch) finish(taken, now);
  notify(changes);
  for (const std::string& user : state.relations_changed()) presence_.relations_changed(user, connections_);
}

std::vector<Engine::Taken> Engine::decide_batch(chat::State& state, Now now) {
  std::vector<Taken> batch;
  batch.reserve(std::min(calls_.size(), calls_per_batch));
  std::size_t reads = 0;
  while (!calls_.empty() && batch.size() < calls_per_batch && reads < reads_per_batch &&
         state.weight() < weight_per_batch) {
    Call call = std::move(calls_.front());
    calls_.pop_front();
    if (auto* opening = std::get_if<Open>(&call.what)) {
      open(call.connection, *opening, now);
      ++reads;
      continue;
    }
    Connection* connection = connections_.find(call.connection);
    if (connection == nullptr || connection->cut_off) continue;
    Taken& taken = batch.emplace_back(Taken{std::move(call)});
    if (!is_write(taken.call)) {
      if (!std::holds_alternative<Ack>(taken.call.what)) ++reads;
    } else if (state.user(connection->caller.user).banned) {
      connection->cut_off = true;
    } else {
      taken.answer = chat::decide_write(state, options_.policy, connection->caller, std::get<Request>(taken.call.what));
    }
  }
  return batch;
}

void Engine::notify(const Changes& changes) {
  if (!changes.deletions.empty()) upkeep_.note_deletion();
  for (const Changes::OfUser& user : changes.users) {
    if (user.events.empty() && !user.record.banned && user.record.floor.pos == user.old_floor_pos) continue;
    look_at(user.id);
    if (bus_ != nullptr) bus_->notify(user.id);
  }
}

std::vector<Reply> Engine::take_replies() {
  std::vector<Reply> taken;
  taken.reserve(replies_.size());
  taken.swap(replies_);
  return taken;
}

Instant Engine::deadline() const {
  if (trouble_) return recover_due_;
  if (!calls_.empty() || connections_.any_woken() || presence_.has_work()) return {};
  return std::min(upkeep_.deadline(), head_check_due_);
}

void Engine::drain(Now now) {
  while (!trouble_ && (!calls_.empty() || upkeep_.has_acks())) {
    upkeep_.hurry_acks();
    write(now);
  }
}

// The store may come back with or without the last commit, or as an older copy. Checking each live connection against
// it would miss a rollback behind an acknowledgement in flight, and could let a later request overtake a lost one. So
// every connection ends, and nothing more from any of them is applied.
void Engine::guarded(Now now, const std::function<void()>& work) {
  try {
    work();
  } catch (const store::Failure& failure) {
    trouble_ = failure.what();
    recover_due_ = now.steady + recovery_pause;
    for (const std::string& user : connections_.users()) {
      for (const Connection* connection : connections_.of(user)) replies_.push_back({connection->id, store_away()});
      if (bus_ != nullptr) bus_->unfollow(user);
    }
    connections_.clear();
    presence_.clear();
    upkeep_.forget();
    for (Call& call : std::exchange(calls_, {})) handle(std::move(call));
  }
}

void Engine::recover(Now now) {
  if (now.steady < recover_due_) return;
  guarded(now, [&] {
    store_.recover();
    trouble_.reset();
  });
}

}  // namespace bida::engine
