#include "server/engine_thread.hpp"

#include <pthread.h>

#include <algorithm>
#include <future>
#include <iterator>
#include <utility>

#include "engine/engine.hpp"
#include "server/clock.hpp"
#include "server/log.hpp"
#include "server/metrics/metrics.hpp"

namespace bida::server {
namespace {

/// Past this they are dropped, which the engine's head check makes up for.
constexpr std::size_t max_waiting_notices = 65536;
/// A step or a sync that takes longer than this is waiting on a store that hangs.
constexpr std::chrono::seconds longest_step(10);
/// While deciding a batch and syncing one each take less than this, the engine's thread syncs by itself. Nobody notices
/// that wait, and handing each commit to another thread would cost a quiet server more than all else that it does.
constexpr std::chrono::milliseconds unnoticed_wait(1);
constexpr std::chrono::seconds trouble_log_period(30);

}  // namespace

EngineThread::EngineThread() = default;

EngineThread::~EngineThread() {
  stop();
}

bool EngineThread::Input::empty() const {
  return calls.empty() && notices.empty() && done_tasks.empty() && replies_to_screen.empty() && posted.empty() && !stop;
}

void EngineThread::drive(engine::Engine& engine, Metrics& metrics) {
  engine_ = &engine;
  std::vector<const Latencies*> read_waits;
  while (read_waits.size() < engine.reader_threads()) read_waits.push_back(&read_waits_.emplace_back());
  metrics.histogram("bida_commit_latency_seconds", "From taking a batch of writes to its being durable.",
                    {&commit_latencies_});
  metrics.counter("bida_messages_total", "Messages sent, without repeats and imports.",
                  [this] { return static_cast<double>(messages_.value()); });
  metrics.histogram("bida_write_queue_seconds", "How long a connection's next write waited for its batch.",
                    {&write_waits_});
  metrics.histogram("bida_read_queue_seconds", "How long queries and reads of inboxes waited for a reader thread.",
                    read_waits);
}

void EngineThread::add_input(const auto& change) {
  {
    const std::lock_guard lock(mutex_);
    change();
  }
  arrived_.notify_one();
}

void EngineThread::begin(Deliver deliver, std::function<void()> await_network) {
  deliver_ = std::move(deliver);
  syncer_.emplace("bida-sync", 1, [this](engine::Task task, std::size_t /*thread*/) { run_sync(std::move(task)); });
  readers_.emplace("bida-reader", read_waits_.size(),
                   [this, await_network = std::move(await_network)](engine::Task task, std::size_t thread) {
                     const model::Instant began = std::chrono::steady_clock::now();
                     read_waits_[thread].observe(began - task.since);
                     task.run();
                     task.took = std::chrono::steady_clock::now() - began;
                     if (task.is_bulk) await_network();
                     add_input([&] { input_.done_tasks.push_back(std::move(task)); });
                   });
  thread_ = std::thread([this] { run(); });
  pthread_setname_np(thread_.native_handle(), "bida-engine");
}

void EngineThread::stop() {
  add_input([&] { input_.stop = stopping_ = true; });
  if (thread_.joinable()) thread_.join();
  syncer_.reset();
  readers_.reset();
  const std::lock_guard lock(mutex_);
  input_.posted.clear();
}

void EngineThread::start(engine::Task task) {
  if (task.kind == engine::Task::Kind::read) return readers_->add(std::move(task));
  const bool is_alone = syncs_under_way_++ == 0;
  if (is_alone && usual_sync_time_.load() < unnoticed_wait &&
      std::chrono::steady_clock::now() - task.since < unnoticed_wait) {
    return run_sync(std::move(task));
  }
  syncer_->add(std::move(task));
}

void EngineThread::run_sync(engine::Task task) {
  const model::Instant began = std::chrono::steady_clock::now();
  syncing_since_ = began;
  task.run();
  const model::Instant ended = std::chrono::steady_clock::now();
  syncing_since_ = model::never;
  if (task.has_changes) commit_latencies_.observe(ended - task.since);
  // A single quick one may have found its commit synced along with the one before.
  usual_sync_time_ = (3 * usual_sync_time_.load() + (ended - began)) / 4;
  --syncs_under_way_;
  add_input([&] { input_.done_tasks.push_back(std::move(task)); });
}

void EngineThread::deliver(std::vector<model::Reply> replies) {
  if (screen_ == nullptr) return deliver_(std::move(replies));
  add_input([&] { std::ranges::move(replies, std::back_inserter(input_.replies_to_screen)); });
}

void EngineThread::submit(std::vector<model::Call>& calls) {
  if (!ready()) turn_away(calls);
  add_input([&] {
    if (input_.calls.empty()) {
      input_.calls.swap(calls);
      input_.first_call_at = std::chrono::steady_clock::now();
    }
    std::ranges::move(calls, std::back_inserter(input_.calls));
  });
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
  return ready_ &&
         std::min(working_since_.load(), syncing_since_.load()) > std::chrono::steady_clock::now() - longest_step;
}

void EngineThread::hear(bus::Notice notice) {
  std::unique_lock lock(mutex_);
  if (input_.notices.size() >= max_waiting_notices) return;
  input_.notices.push_back(std::move(notice));
  if (input_.notices.size() > 1) return;
  lock.unlock();
  arrived_.notify_one();
}

void EngineThread::post(std::function<void()> task) {
  add_input([&] {
    if (!stopping_) input_.posted.push_back(std::move(task));
  });
}

bool EngineThread::borrow_store(const std::function<void()>& work) {
  auto outcome = std::make_shared<std::promise<void>>();
  std::future<void> done = outcome->get_future();
  post([this, &work, outcome = std::move(outcome)] {
    try {
      if (engine_->lend_store(read_clock(), work))
        engine_->when_durable(read_clock(), [outcome] { outcome->set_value(); });
    } catch (const store::Damaged&) {
      outcome->set_exception(std::current_exception());
    }
  });
  try {
    done.get();
    return true;
  } catch (const std::future_error&) {
    return false;  // The promise was dropped.
  }
}

bool EngineThread::while_store_is_open(const std::function<void()>& reading) {
  if (!ready()) return false;
  const std::shared_lock lock(reopening_);
  if (store_is_open_) reading();
  return store_is_open_;
}

void EngineThread::note_write_wait(model::Duration wait) {
  constexpr std::chrono::milliseconds long_wait(50);
  constexpr std::chrono::milliseconds remembered_for(500);
  write_waits_.observe(wait);
  if (wait >= long_wait) backed_up_until_ = std::chrono::steady_clock::now() + remembered_for;
}

void EngineThread::reopen_store(const std::function<void()>& recover) {
  const std::lock_guard lock(reopening_);
  store_is_open_ = false;
  recover();
  store_is_open_ = true;
}

void EngineThread::run() {
  do {
    take_input(engine_->deadline());
    if (screen_ != nullptr) screen_->advance();
    engine_->step(read_clock());
    report_trouble();
    working_since_ = model::never;
  } while (!engine_->has_stopped());
}

void EngineThread::take_input(model::Instant deadline) {
  std::unique_lock lock(mutex_);
  if (deadline > std::chrono::steady_clock::now()) arrived_.wait_until(lock, deadline, [&] { return !input_.empty(); });
  std::swap(taken_, input_);
  lock.unlock();
  const model::Now now = read_clock();
  working_since_ = now.steady;
  for (const engine::Task& task : taken_.done_tasks) engine_->finish(task, now);
  taken_.done_tasks.clear();
  for (model::Reply& reply : taken_.replies_to_screen) screen_->observe(reply);
  if (!taken_.replies_to_screen.empty()) deliver_(std::exchange(taken_.replies_to_screen, {}));
  for (model::Call& call : taken_.calls) {
    if (screen_ != nullptr) {
      screen_->handle(std::move(call));
    } else {
      engine_->handle(std::move(call), taken_.first_call_at);
    }
  }
  taken_.calls.clear();
  for (const bus::Notice& notice : std::exchange(taken_.notices, {})) engine_->hear(notice, now);
  for (const auto& work : std::exchange(taken_.posted, {})) work();
  if (std::exchange(taken_.stop, false)) engine_->begin_stopping();
}

// The reason for each failed attempt may name another file, and would fill the log.
void EngineThread::report_trouble() {
  for (const store::Damaged& damage : engine_->take_damage()) damage_log_.note(damage);
  const model::Instant now = working_since_;
  if (const auto failure = engine_->take_read_failure(); failure && now >= read_failure_log_due_) {
    log_error("a read has failed, and the connections that needed it are told `unavailable`: " + *failure);
    read_failure_log_due_ = now + trouble_log_period;
  }
  const auto& trouble = engine_->trouble();
  const bool was_ready = ready_.exchange(!trouble);
  if (!trouble) {
    if (!was_ready) log_info("the store works again");
    return;
  }
  if (!was_ready && (*trouble == logged_trouble_ || now < trouble_logged_at_ + trouble_log_period)) return;
  log_error(was_ready ? "the store has failed, and clients are told `unavailable` until it works again: " + *trouble
                      : "the store still fails: " + *trouble);
  logged_trouble_ = *trouble;
  trouble_logged_at_ = now;
}

}  // namespace bida::server
