#include "server/engine_thread.hpp"

#include <pthread.h>

#include <iterator>
#include <utility>

#include "engine/engine.hpp"
#include "server/clock.hpp"
#include "server/log.hpp"

namespace bida::server {
namespace {

/// Past this they are dropped, which the engine's head check makes up for.
constexpr std::size_t max_waiting_notices = 65536;
/// A turn that takes longer than this is waiting on a store that hangs.
constexpr std::chrono::seconds longest_turn(10);

}  // namespace

EngineThread::EngineThread() = default;

EngineThread::~EngineThread() {
  stop();
}

void EngineThread::start(engine::Engine& engine, Deliver deliver) {
  engine_ = &engine;
  deliver_ = std::move(deliver);
  thread_ = std::thread([this] { run(); });
  pthread_setname_np(thread_.native_handle(), "bida-engine");
}

void EngineThread::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  arrived_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void EngineThread::submit(std::vector<model::Call>& calls) {
  if (!ready()) turn_away(calls);
  {
    const std::lock_guard lock(mutex_);
    if (calls_.empty()) calls_.swap(calls);
    std::move(calls.begin(), calls.end(), std::back_inserter(calls_));
  }
  arrived_.notify_one();
  calls.clear();
}

// An attempt to recover can keep the engine waiting for seconds, and a newcomer need not wait with it.
void EngineThread::turn_away(std::vector<model::Call>& calls) {
  std::vector<model::Reply> byes;
  std::erase_if(calls, [&](const model::Call& call) {
    const bool opens = std::holds_alternative<model::Open>(call.what);
    if (opens) byes.push_back({call.connection, engine::store_away()});
    return opens;
  });
  if (!byes.empty()) deliver_(std::move(byes));
}

bool EngineThread::ready() const {
  return ready_ && working_since_.load() > std::chrono::steady_clock::now() - longest_turn;
}

void EngineThread::hear(bus::Notice notice) {
  std::unique_lock lock(mutex_);
  if (notices_.size() >= max_waiting_notices) return;
  notices_.push_back(std::move(notice));
  if (notices_.size() > 1) return;
  lock.unlock();
  arrived_.notify_one();
}

void EngineThread::run() {
  while (take_input(engine_->deadline())) {
    const model::Now now = read_clock();
    working_since_ = now.steady;
    engine_->write(now);
    take_input({});
    engine_->read(read_clock());
    report_trouble();
    working_since_ = model::never;
    if (std::vector<model::Reply> replies = engine_->take_replies(); !replies.empty()) deliver_(std::move(replies));
  }
  engine_->drain(read_clock());
}

bool EngineThread::take_input(model::Instant deadline) {
  std::unique_lock lock(mutex_);
  if (deadline > std::chrono::steady_clock::now()) {
    arrived_.wait_until(lock, deadline, [&] { return stopping_ || !calls_.empty() || !notices_.empty(); });
  }
  taken_.swap(calls_);
  const std::vector<bus::Notice> notices = std::exchange(notices_, {});
  const bool go_on = !stopping_;
  lock.unlock();
  for (model::Call& call : taken_) engine_->handle(std::move(call));
  taken_.clear();
  const model::Now now = notices.empty() ? model::Now() : read_clock();
  for (const bus::Notice& notice : notices) engine_->hear(notice, now);
  return go_on;
}

// Once per outage: the reason for each failed attempt names another file, and would fill the log.
void EngineThread::report_trouble() {
  const auto& trouble = engine_->trouble();
  if (ready_.exchange(!trouble) == !trouble) return;
  if (trouble) {
    log_error("the store has failed, and clients are told `unavailable` until it works again: " + *trouble);
  } else {
    log_info("the store works again");
  }
}

}  // namespace bida::server
