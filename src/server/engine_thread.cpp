#include "server/engine_thread.hpp"

#include <pthread.h>

#include <future>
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
  const std::lock_guard lock(mutex_);
  tasks_.clear();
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

void EngineThread::post(std::function<void()> task) {
  {
    const std::lock_guard lock(mutex_);
    if (!stopping_) tasks_.push_back(std::move(task));
  }
  arrived_.notify_one();
}

bool EngineThread::borrow_store(const std::function<void()>& work) {
  auto task = std::make_shared<std::packaged_task<bool()>>([&] { return engine_->lend_store(read_clock(), work); });
  std::future<bool> worked = task->get_future();
  post([task = std::move(task)] { (*task)(); });
  try {
    return worked.get();
  } catch (const std::future_error&) {
    return false;  // The task was dropped.
  }
}

void EngineThread::run() {
  while (take_input(engine_->deadline())) {
    const model::Now now = read_clock();
    const std::uint64_t commits = engine_->commits();
    working_since_ = now.steady;
    engine_->write(now);
    if (engine_->commits() != commits) commit_latencies_.observe(std::chrono::steady_clock::now() - now.steady);
    take_input({});
    engine_->read(read_clock());
    hand_over_replies();
    if (screen_ != nullptr) {
      screen_->advance();
      hand_over_replies();
    }
    working_since_ = model::never;
  }
  engine_->drain(read_clock());
}

void EngineThread::hand_over_replies() {
  report_trouble();
  for (const store::Damaged& damage : engine_->take_damage()) damage_log_.note(damage);
  std::vector<model::Reply> replies = engine_->take_replies();
  if (screen_ != nullptr) {
    for (model::Reply& reply : replies) screen_->observe(reply);
  }
  if (!replies.empty()) deliver_(std::move(replies));
}

bool EngineThread::take_input(model::Instant deadline) {
  std::unique_lock lock(mutex_);
  if (deadline > std::chrono::steady_clock::now()) {
    arrived_.wait_until(lock, deadline,
                        [&] { return stopping_ || !calls_.empty() || !notices_.empty() || !tasks_.empty(); });
  }
  taken_.swap(calls_);
  const std::vector<bus::Notice> notices = std::exchange(notices_, {});
  const std::vector<std::function<void()>> tasks = std::exchange(tasks_, {});
  const bool go_on = !stopping_;
  lock.unlock();
  for (model::Call& call : taken_) {
    if (screen_ != nullptr) {
      screen_->handle(std::move(call));
    } else {
      engine_->handle(std::move(call));
    }
  }
  taken_.clear();
  const model::Now now = notices.empty() ? model::Now() : read_clock();
  for (const bus::Notice& notice : notices) engine_->hear(notice, now);
  if (!tasks.empty()) working_since_ = std::min(working_since_.load(), std::chrono::steady_clock::now());
  for (const auto& task : tasks) task();
  return go_on;
}

// The reason for each failed attempt may name another file, and would fill the log.
void EngineThread::report_trouble() {
  const auto& trouble = engine_->trouble();
  const bool was_ready = ready_.exchange(!trouble);
  if (!trouble) {
    if (!was_ready) log_info("the store works again");
    return;
  }
  const model::Instant now = std::chrono::steady_clock::now();
  if (!was_ready && (*trouble == logged_trouble_ || now < trouble_logged_at_ + trouble_log_period)) return;
  log_error(was_ready ? "the store has failed, and clients are told `unavailable` until it works again: " + *trouble
                      : "the store still fails: " + *trouble);
  logged_trouble_ = *trouble;
  trouble_logged_at_ = now;
}

}  // namespace bida::server
