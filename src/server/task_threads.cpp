#include "server/task_threads.hpp"

#include <pthread.h>

#include <utility>

namespace bida::server {

TaskThreads::TaskThreads(const char* name, std::size_t count, Run run) : run_(std::move(run)) {
  for (std::size_t thread = 0; thread < count; ++thread) {
    threads_.emplace_back([this, thread](const std::stop_token& stop) { serve(stop, thread); });
    pthread_setname_np(threads_.back().native_handle(), name);
  }
}

void TaskThreads::add(engine::Task task) {
  {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  added_.notify_one();
}

void TaskThreads::serve(const std::stop_token& stop, std::size_t thread) {
  std::unique_lock lock(mutex_);
  while (added_.wait(lock, stop, [&] { return !tasks_.empty(); })) {
    engine::Task task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    run_(std::move(task), thread);
    lock.lock();
  }
}

}  // namespace bida::server
