#include "server/engine_thread.hpp"

#include <pthread.h>

#include <iterator>

#include "server/clock.hpp"
#include "server/log.hpp"

namespace bida::server {

void EngineThread::start(Deliver deliver) {
  thread_ = std::thread([this, deliver = std::move(deliver)] { run(deliver); });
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
  {
    const std::lock_guard lock(mutex_);
    if (calls_.empty()) calls_.swap(calls);
    std::move(calls.begin(), calls.end(), std::back_inserter(calls_));
  }
  arrived_.notify_one();
  calls.clear();
}

void EngineThread::run(const Deliver& deliver) {
  while (take_calls(engine_.deadline())) {
    engine_.write(read_clock());
    take_calls({});
    engine_.read(read_clock());
    report_trouble();
    if (std::vector<model::Reply> replies = engine_.take_replies(); !replies.empty()) deliver(std::move(replies));
  }
  engine_.drain(read_clock());
}

bool EngineThread::take_calls(model::Instant deadline) {
  std::unique_lock lock(mutex_);
  if (deadline > std::chrono::steady_clock::now()) {
    arrived_.wait_until(lock, deadline, [&] { return stopping_ || !calls_.empty(); });
  }
  taken_.swap(calls_);
  const bool go_on = !stopping_;
  lock.unlock();
  for (model::Call& call : taken_) engine_.handle(std::move(call));
  taken_.clear();
  return go_on;
}

// Once per outage: the reason for each failed attempt names another file, and would fill the log.
void EngineThread::report_trouble() {
  const auto& trouble = engine_.trouble();
  if (ready_.exchange(!trouble) == !trouble) return;
  if (trouble) {
    log_error("the store has failed, and clients are told `unavailable` until it works again: " + *trouble);
  } else {
    log_info("the store works again");
  }
}

}  // namespace bida::server
