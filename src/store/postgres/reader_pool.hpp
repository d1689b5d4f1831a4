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
  /// Work in the background never has all of them, unless there is only one.
  void use(bool in_background, const std::function<void(Connection&)>& work) {
    std::unique_ptr<Connection> connection = take(in_background);
    try {
      work(*connection);
    } catch (const Damaged&) {
      give_back(in_background, std::move(connection));
      throw;
    } catch (const Failure&) {
      give_back(in_background, nullptr);
      throw;
    }
    give_back(in_background, std::move(connection));
  }

  void add(std::unique_ptr<Connection> connection) {
    const std::lock_guard lock(mutex_);
    free_.push_back(std::move(connection));
    changed_.notify_all();
  }

  [[nodiscard]] std::size_t size() const {
    const std::lock_guard lock(mutex_);
    return free_.size() + in_use_;
  }

  /// None may be in use.
  void clear() { free_.clear(); }

 private:
  std::unique_ptr<Connection> take(bool in_background) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] {
      const bool would_have_all = in_background && free_.size() == 1 && in_background_ == in_use_;
      return in_use_ == 0 || (!free_.empty() && !would_have_all);
    });
    if (free_.empty()) throw Failure("every connection for reading from PostgreSQL has failed");
    std::unique_ptr<Connection> connection = std::move(free_.back());
    free_.pop_back();
    ++in_use_;
    in_background_ += in_background ? 1 : 0;
    return connection;
  }

  void give_back(bool in_background, std::unique_ptr<Connection> connection) {
    const std::lock_guard lock(mutex_);
    --in_use_;
    in_background_ -= in_background ? 1 : 0;
    if (connection) free_.push_back(std::move(connection));
    changed_.notify_all();
  }

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::unique_ptr<Connection>> free_;
  std::size_t in_use_ = 0;
  std::size_t in_background_ = 0;  ///< of those
};

}  // namespace bida::store::postgres
