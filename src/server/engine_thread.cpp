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
constexpr std::chrono::seconds trouble_log_period(30);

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

// The reason for each failed attempt may name another file, and would fill the log.
void EngineThread::report_trouble() {
  // Only the engine's thread comes here.
  thread_local struct {
    std::string reason;
    model::Instant at;
  } logged;
  const auto& trouble = engine_->trouble();
  const bool was_ready = ready_.exchange(!trouble);
  if (!trouble) {
    if (!was_ready) log_info("the store works again");
    return;
  }
  const model::Instant now = std::chrono::steady_clock::now();
  if (!was_ready && (*trouble == logged.reason || now < logged.at + trouble_log_period)) return;
  log_error(was_ready ? "the store has failed, and clients are told `unavailable` until it works again: " + *trouble
                      : "the store still fails: " + *trouble);
  logged = {*trouble, now};
}

}  // namespace bida::server
