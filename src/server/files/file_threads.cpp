#include "server/files/file_threads.hpp"

#include <pthread.h>

#include "store/thread_priority.hpp"

namespace bida::server {
namespace {

/// On a busy core, hashing and copying a file give way to chat.
constexpr int file_thread_niceness = 10;

}  // namespace

FileThreads::~FileThreads() {
  std::vector<std::jthread> ending;
  const std::lock_guard lock(mutex_);
  is_ending_ = true;
  ending.swap(threads_);
}

void FileThreads::add(const std::string& user, std::function<void()> work) {
  const std::lock_guard lock(mutex_);
  const auto queue = queues_.try_emplace(user).first;
  queue->second.waiting.push_back(std::move(work));
  offer_turn(queue);
}

void FileThreads::offer_turn(Queues::iterator user) {
  Queue& queue = user->second;
  if (is_ending_ || queue.has_turn || queue.waiting.empty() || queue.running >= most_threads / 2) return;
  queue.has_turn = true;
  turns_.push_back(user);
  if (turns_.size() > idle_threads_ && threads_.size() < most_threads) {
    ++idle_threads_;
    threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
    pthread_setname_np(threads_.back().native_handle(), "bida-files");
  }
  turn_added_.notify_one();
}

void FileThreads::serve(const std::stop_token& stop) {
  store::lower_thread_priority(file_thread_niceness);
  std::unique_lock lock(mutex_);
  while (turn_added_.wait(lock, stop, [&] { return !turns_.empty(); }) && !stop.stop_requested()) {
    const Queues::iterator user = turns_.front();
    turns_.pop_front();
    Queue& queue = user->second;
    std::function<void()> work = std::move(queue.waiting.front());
    queue.waiting.pop_front();
    queue.has_turn = false;
    ++queue.running;
    --idle_threads_;
    offer_turn(user);
    lock.unlock();
    work();
    work = nullptr;
    lock.lock();
    ++idle_threads_;
    --queue.running;
    offer_turn(user);
    if (queue.running == 0 && queue.waiting.empty()) queues_.erase(user);
  }
}

}  // namespace bida::server
