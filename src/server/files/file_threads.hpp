#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace bida::server {

/// The threads that wait for disks and for S3 on behalf of transfers. They are started as they are needed. Users take
/// turns, and none has more than half of them. Any thread may add work.
class FileThreads {
 public:
  static constexpr std::size_t most_threads = 16;

  FileThreads() = default;
  FileThreads(const FileThreads&) = delete;
  FileThreads& operator=(const FileThreads&) = delete;
  /// Waits for the work that has begun, and drops the rest.
  ~FileThreads();

  void add(const std::string& user, std::function<void()> work);

 private:
  struct Queue {
    std::deque<std::function<void()>> waiting;
    std::size_t running = 0;
    bool has_turn = false;  ///< it is in `turns_`
  };
  using Queues = std::map<std::string, Queue>;

  /// Gives the user a turn if they have work, and room to run it.
  void offer_turn(Queues::iterator user);
  void serve(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any turn_added_;
  Queues queues_;
  std::deque<Queues::iterator> turns_;
  std::size_t idle_threads_ = 0;
  bool is_ending_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace bida::server
