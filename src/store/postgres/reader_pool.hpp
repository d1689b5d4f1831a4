#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "store/postgres/connection.hpp"

namespace bida::store::postgres {

/// A node's connections for reading. Any thread may use it.
class ReaderPool {
 public:
  /// Waits for a free connection, and drops it if `work` fails other than by damage. Throws Failure if none is left.
  void use(const std::function<void(Connection&)>& work) {
    std::unique_ptr<Connection> connection = take();
    try {
      work(*connection);
    } catch (const Damaged&) {
      give_back(std::move(connection));
      throw;
    } catch (const Failure&) {
      give_back(nullptr);
      throw;
    }
    give_back(std::move(connection));
  }

  void add(std::unique_ptr<Connection> connection) {
    const std::lock_guard lock(mutex_);
    free_.push_back(std::move(connection));
    changed_.notify_one();
  }

  [[nodiscard]] std::size_t size() const {
    const std::lock_guard lock(mutex_);
    return free_.size() + in_use_;
  }

  /// None may be in use.
  void clear() { free_.clear(); }

 private:
  std::unique_ptr<Connection> take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !free_.empty() || in_use_ == 0; });
    if (free_.empty()) throw Failure("every connection for reading from PostgreSQL has failed");
    std::unique_ptr<Connection> connection = std::move(free_.back());
    free_.pop_back();
    ++in_use_;
    return connection;
  }

  void give_back(std::unique_ptr<Connection> connection) {
    const std::lock_guard lock(mutex_);
    --in_use_;
    if (connection) free_.push_back(std::move(connection));
    changed_.notify_all();
  }

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::unique_ptr<Connection>> free_;
  std::size_t in_use_ = 0;
};

}  // namespace bida::store::postgres
