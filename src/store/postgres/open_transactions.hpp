#pragma once

#include <algorithm>
#include <deque>
#include <mutex>
#include <optional>
#include <string>

#include "store/postgres/connection.hpp"
#include "store/store.hpp"

namespace bida::store::postgres {

/// The connections whose transactions have made their changes, and wait for their COMMIT. Any thread may use it.
class OpenTransactions {
 public:
  Mark add(Connection& connection) {
    const std::lock_guard lock(mutex_);
    open_.push_back(&connection);
    return ended_ + open_.size();
  }

  [[nodiscard]] bool has(const Connection& connection) const {
    const std::lock_guard lock(mutex_);
    return std::ranges::count(open_, &connection) > 0;
  }

  [[nodiscard]] Mark latest() const {
    const std::lock_guard lock(mutex_);
    return ended_ + open_.size();
  }

  /// Commits them in their order. Once one has failed it commits none until forget(), since a sender's later request
  /// must not be applied without the earlier one.
  Mark commit() {
    const std::lock_guard committing(committing_);
    if (failure_) throw Failure(*failure_);
    std::unique_lock lock(mutex_);
    // What is added meanwhile must not keep the caller from publishing these.
    for (std::size_t count = open_.size(); count > 0; --count) {
      Connection& connection = *open_.front();
      lock.unlock();
      try {
        connection.send("COMMIT");
        connection.wait();
      } catch (const Failure& failure) {
        failure_ = failure.what();
        throw Failure(*failure_);
      }
      lock.lock();
      open_.pop_front();
      ++ended_;
    }
    return ended_;
  }

  /// No other call may be under way.
  void forget() {
    ended_ += open_.size();
    open_.clear();
    failure_.reset();
  }

 private:
  mutable std::mutex mutex_;  ///< for the next two
  std::deque<Connection*> open_;
  Mark ended_ = 0;

  std::mutex committing_;  ///< it is locked first
  std::optional<std::string> failure_;
};

}  // namespace bida::store::postgres
