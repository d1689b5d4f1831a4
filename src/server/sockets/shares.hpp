#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_set>

#include "model/calls.hpp"
#include "model/time.hpp"

namespace bida::server {

/// Divides a node's connections and buffer memory among its users. Any thread may use it.
///
/// Nobody is refused for asking. When a bound is passed, the user who has the most gives up the connection that has
/// been silent longest. All sockets that have shown no token count as one user.
class Shares {
 public:
  /// Must have its connection ended soon, without calling back meanwhile. Any thread may call it.
  using Evict = std::function<void(protocol::Bye)>;
  class Share;

  /// 0 allows any number of connections.
  explicit Shares(std::uint64_t connections_per_user) : connections_per_user_(connections_per_user) {}

  /// For a node that has run out of sockets: ends one of the user who has the most, unless that user has only a few.
  void free_a_socket();
  /// What the connections that hold more than a little hold together.
  [[nodiscard]] std::size_t buffer_bytes() const { return buffer_bytes_; }

 private:
  /// One user's part, the strangers', or an admin's.
  struct Account {
    std::size_t shares = 0;
    std::list<Share*> limited;  ///< the connections that count towards the user's limit
    std::size_t buffer_bytes = 0;
    bool admin = false;
  };
  /// By user, and by whether the token is an admin's.
  using Accounts = std::map<std::pair<std::string, bool>, Account>;

 public:
  /// One connection's part: a WebSocket, or one HTTP request. Only that connection's thread calls it.
  class Share {
   public:
    Share(Shares& shares, Evict evict, model::Instant now)
        : shares_(shares), evict_(std::move(evict)), last_heard_(now) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share();

    /// Moves it from the strangers to the caller. Later calls do nothing.
    void sign_in(const model::Caller& caller);
    void note_heard(model::Instant now) { last_heard_.store(now, std::memory_order_relaxed); }
    /// Notes what the connection's buffers hold now.
    void resize(std::size_t bytes);

   private:
    friend class Shares;

    Account& account() { return user_ ? (*user_)->second : shares_.strangers_; }
    void count_bytes(std::size_t bytes);
    void leave_limited();

    Shares& shares_;
    Evict evict_;
    std::atomic<model::Instant> last_heard_;
    std::atomic<std::size_t> counted_bytes_ = 0;
    std::optional<Accounts::iterator> user_;
    std::optional<std::list<Share*>::iterator> place_;  ///< in Account::limited
  };

 private:
  static void end_longest_silent(Account& account, const std::string& reason);
  /// Ends connections until `grown`, and all accounts together, are within their bounds.
  void reclaim_buffers(const Account& grown);

  std::uint64_t connections_per_user_;
  std::mutex mutex_;
  Accounts users_;
  Account strangers_;
  std::unordered_set<Share*> with_buffers_;
  std::atomic<std::size_t> buffer_bytes_ = 0;
};

}  // namespace bida::server
