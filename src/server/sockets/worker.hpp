#pragma once

#include <atomic>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "delivery/host.hpp"
#include "server/engine_thread.hpp"
#include "server/http/routes.hpp"
#include "server/sockets/shares.hpp"

namespace bida::server {

namespace asio = boost::asio;

// With the executor's own type, rather than Asio's type-erased default, each operation is cheaper.
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<asio::ip::tcp, Executor>;
using Timer =
    asio::basic_waitable_timer<std::chrono::steady_clock, asio::wait_traits<std::chrono::steady_clock>, Executor>;
using SocketError = boost::system::error_code;

class FileService;

/// What all network threads share.
struct Shared {
  EngineThread& engine;
  const Routes& routes;
  Shares shares;
  FileService* files = nullptr;  ///< null where the server takes no files
  std::size_t max_sockets = 0;
  std::atomic<std::size_t> sockets = 0;
};

class ThreadMeter;
class Worker;

/// One socket. It lives on its worker's thread, for as long as the worker lists it or an operation is under way.
class Peer : public std::enable_shared_from_this<Peer> {
 public:
  explicit Peer(Worker& worker);
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  virtual ~Peer();

  virtual void handle_reply(model::Reply&& reply, model::Now now) = 0;
  /// Called after a run of replies.
  virtual void flush() {}
  /// Finishes what is under way, then closes.
  virtual void shut_down() = 0;
  /// Ends the connection, or the HTTP request, because its user has more than their share.
  virtual void evict(protocol::Bye bye) = 0;
  /// Closes at once.
  virtual void drop() = 0;
  /// Since when it has held a socket without showing a token, or since its eviction; otherwise never.
  [[nodiscard]] virtual model::Instant stranger_since() const = 0;

 protected:
  /// Has handle_alarm() called no later than `deadline`, and perhaps sooner: an alarm is never moved to a later time,
  /// which spares the timer a change on every message.
  void set_alarm(model::Instant deadline);
  void cancel_alarm();
  /// Gives the connection that the worker lists as `id` a share_, at first as a stranger.
  void take_share(model::ConnectionId id, model::Instant now);
  virtual void handle_alarm() = 0;

  /// A completion handler that keeps the peer alive and calls `method` with the error, if any.
  template <class Self>
  auto then(void (Self::*method)(SocketError)) {
    return
        [self = shared_from_this(), method](SocketError error, auto...) { (static_cast<Self&>(*self).*method)(error); };
  }

  /// The same, with the number of bytes.
  template <class Self>
  auto then(void (Self::*method)(SocketError, std::size_t)) {
    return [self = shared_from_this(), method](SocketError error, std::size_t bytes) {
      (static_cast<Self&>(*self).*method)(error, bytes);
    };
  }

  Worker& worker_;
  std::optional<Shares::Share> share_;

 private:
  Timer alarm_;
  model::Instant alarm_at_ = model::never;
};

/// One network thread, with its own event loop and peers. Apart from the first five, its functions are for that thread.
class Worker {
 public:
  /// This worker's connection ids are `index` modulo `count`, which tells whose a reply is.
  Worker(Shared& shared, delivery::Host host, ThreadMeter& meter, std::size_t index, std::size_t count);

  Executor executor() { return context_.get_executor(); }
  void deliver(std::vector<model::Reply> replies);
  /// Ends every connection in good order; run() returns once they are gone.
  void shut_down();
  /// Makes room for new sockets by dropping those that have long shown no token.
  void drop_strangers();
  void evict(model::ConnectionId id, protocol::Bye bye);

  void run() { context_.run(); }
  Shared& shared() { return shared_; }
  delivery::Host& host() { return host_; }
  /// Null without `--metrics-listen`.
  ThreadMeter& meter() { return meter_; }
  [[nodiscard]] bool stopping() const { return stopping_; }

  model::ConnectionId new_id() { return last_id_ += id_step_; }
  void add(model::ConnectionId id, std::shared_ptr<Peer> peer);
  void remove(model::ConnectionId id);
  /// Has Host::calls handed to the engine, together with those of all other sockets that are ready now.
  /// Acknowledgements alone wait a little for another call to go with.
  void submit_soon();

 private:
  [[nodiscard]] std::vector<std::shared_ptr<Peer>> all_peers() const;
  void handle_replies();
  void submit_acks_later();
  void gather_and_submit(std::size_t calls_before, model::Instant deadline);

  Shared& shared_;
  delivery::Host host_;
  ThreadMeter& meter_;
  asio::io_context context_{1};
  asio::executor_work_guard<Executor> work_;
  std::unordered_map<model::ConnectionId, std::shared_ptr<Peer>> peers_;
  model::ConnectionId last_id_;
  model::ConnectionId id_step_;
  std::mutex replies_mutex_;
  std::vector<std::vector<model::Reply>> waiting_replies_;
  Timer ack_timer_{executor()};
  bool ack_timer_runs_ = false;
  bool submit_posted_ = false;
  bool stopping_ = false;
};

}  // namespace bida::server
