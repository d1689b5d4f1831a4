// The driver's side, and failure. engine_batch.cpp has the writes, engine_read.cpp the inboxes, engine_signals.cpp
// typing and presence, and engine_damage.cpp the way around damaged data.

#include "engine/engine.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "chat/decide.hpp"

namespace bida::engine {

using namespace model;
using namespace protocol;
using namespace std::chrono_literals;

namespace {

constexpr auto recovery_pause = 500ms;
constexpr auto store_check_period = 1s;
/// Typing has no answer, and so no window that would hold it back. Behind a line this long it is dropped.
constexpr std::size_t calls_ahead_of_typing = 1024;

}  // namespace

Bye store_away() {
  return {ByeCode::unavailable, "the server cannot store anything just now; try again"};
}

Bye damaged_bye() {
  return {ByeCode::unavailable, "stored data that this connection needs is damaged; connect again"};
}

Error damaged_error() {
  return {ErrorCode::damaged, "stored data that this request needs is damaged"};
}

Engine::Engine(store::Store& store, bus::Bus* bus, Options options)
    : store_(store), bus_(bus), options_(options), presence_(bus) {
  if (!shared()) return;
  head_check_due_ = Instant();
  store_check_due_ = Instant();
}

void Engine::handle(Call&& call) {
  if (trouble_) {
    if (std::holds_alternative<Open>(call.what)) replies_.push_back({call.connection, store_away()});
    return;
  }
  // A Fetch need not wait its turn, and comes only after Opened.
  if (const auto* fetch = std::get_if<Fetch>(&call.what)) {
    if (Connection* connection = connections_.find(call.connection)) {
      connection->fetch = *fetch;
      if (connection->seen_head_pos != fetch->after_pos) connections_.wake(*connection);
    }
    return;
  }
  if (std::holds_alternative<Typing>(call.what) && calls_.size() > calls_ahead_of_typing) return;
  calls_.push(std::move(call));
}

void Engine::write(Now now) {
  if (trouble_) {
    recover(now);
    return;
  }
  guarded(now, [&] {
    jobs_.run(now);
    run_batch(now);
    if (now.steady < store_check_due_) return;
    store_.check();
    store_check_due_ = now.steady + store_check_period;
  });
}

void Engine::read(Now now) {
  if (trouble_) return;
  if (now.steady >= head_check_due_) check_heads(now);
  presence_.handle_time(connections_, now.steady);
  guarded(now, [&] {
    serve_woken();
    tell_presence();
  });
}

std::vector<Reply> Engine::take_replies() {
  std::vector<Reply> taken;
  taken.reserve(replies_.size());
  taken.swap(replies_);
  return taken;
}

Instant Engine::deadline() const {
  if (trouble_) return recover_due_;
  if (!calls_.empty() || connections_.any_woken()) return {};
  return std::min({jobs_.deadline(), receipts_.deadline(), presence_.deadline(), head_check_due_, store_check_due_});
}

bool Engine::lend_store(Now now, const std::function<void()>& work) {
  if (trouble_) return false;
  std::exception_ptr damaged;
  guarded(now, [&] {
    try {
      work();
    } catch (const store::Damaged& damage) {
      note_damage(damage);
      damaged = std::current_exception();
    }
  });
  if (damaged) std::rethrow_exception(damaged);
  return !trouble_;
}

void Engine::drain(Now now) {
  while (!trouble_ && (!calls_.empty() || !receipts_.empty())) {
    receipts_.hurry();
    write(now);
  }
  presence_.handle_time(connections_, now.steady);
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
      if (shared()) bus_->unfollow(user);
    }
    connections_.clear();
    presence_.clear();
    receipts_.forget();
    jobs_.restart();
    CallQueue waiting = std::exchange(calls_, {});
    while (!waiting.empty()) handle(std::move(waiting.take()));
  }
}

void Engine::recover(Now now) {
  if (now.steady < recover_due_) return;
  guarded(now, [&] {
    store_.recover();
    trouble_.reset();
  });
}

void Engine::end(const Connection& connection, Bye bye) {
  replies_.push_back({connection.id, std::move(bye)});
  close(connection);
}

void Engine::refuse(const Connection& connection, const Error& error) {
  replies_.push_back({connection.id, chat::refusal({}, error)});
  close(connection);
}

void Engine::close(const Connection& connection) {
  if (connection.device) {
    presence_.stop_watching(connection.id);
    presence_.came_or_went(connection.user);
  }
  if (shared() && connections_.of(connection.user).size() == 1) bus_->unfollow(connection.user);
  connections_.remove(connection.id);
}

}  // namespace bida::engine
