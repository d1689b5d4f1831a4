#include "client/transport/transport.hpp"

#include <algorithm>
#include <boost/asio/connect.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <deque>
#include <functional>
#include <utility>

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <array>
#include "tls/stream.hpp"

namespace bida::client {
namespace {

namespace asio = boost::asio;
namespace websocket = boost::beast::websocket;
using Tcp = asio::ip::tcp;
using NetError = boost::system::error_code;

constexpr std::size_t mebibyte = std::size_t{1} << 20U;
constexpr std::size_t max_incoming_message_bytes = 4 * mebibyte;
constexpr std::size_t max_unsent_bytes = 8 * mebibyte;
constexpr std::size_t max_bytes_per_wait = mebibyte;
constexpr std::size_t read_chunk_bytes = mebibyte / 16;

/// What a link has seen since the last wait().
struct Report {
  Traffic traffic{};
  std::size_t bytes = 0;
};

/// One connection. Its pending operations keep it alive, so it can be dropped at any moment.
class SocketLink : public std::enable_shared_from_this<SocketLink> {
 public:
  /// It tries the host's addresses in turn, beginning with the one at `first_address`.
  SocketLink(asio::io_context& io, Endpoint endpoint, std::size_t first_address, Report& report)
      : endpoint_(std::move(endpoint)),
        first_address_(first_address),
        report_(&report),
        resolver_(io),
        stream_(tls::Stream::Socket(io)) {}

  void start() {
    resolver_.async_resolve(endpoint_.host, endpoint_.port,
                            [self = shared_from_this()](NetError error, const Tcp::resolver::results_type& addresses) {
                              if (self->may_continue(error)) self->connect(addresses);
                            });
  }

  void send(std::string message) {
    if (ended()) return;
    unsent_bytes_ += message.size();
    unsent_.push_back(std::move(message));
    if (unsent_bytes_ > max_unsent_bytes) {
      lose("the server is not reading");
    } else if (unsent_.size() == 1) {
      write_next();
    }
  }

  /// Sends a close frame after all that is queued.
  void finish() {
    finishing_ = true;
    if (!stream_.is_open()) {
      drop();
    } else if (unsent_.empty()) {
      write_next();
    }
  }

  void drop() {
    report_ = nullptr;
    resolver_.cancel();
    stream_.next_layer().close();
  }

  bool ended() const { return report_ == nullptr; }
  bool has_connected() const { return has_connected_; }

 private:
  using Completion = std::function<void(NetError, std::size_t)>;

  tls::Stream::Socket& socket() { return stream_.next_layer().socket(); }

  void lose(const std::string& cause, const char* code = "network") {
    report_->traffic.lost = Error{code, endpoint_.authority + ": " + cause};
    drop();
  }

  bool may_continue(NetError error) {
    if (!error || ended()) return !ended();
    if (const tls::Failure* failure = stream_.next_layer().failure()) {
      lose(failure->message, failure->kind == tls::Failure::Kind::certificate ? "certificate" : "network");
    } else if (error == websocket::error::upgrade_declined) {
      const bool may_need_tls = !endpoint_.trust && answer_.result() == boost::beast::http::status::bad_request;
      lose("the WebSocket handshake got HTTP status " + std::to_string(answer_.result_int()) +
           (may_need_tls ? "; if the server speaks TLS, write wss://" : ""));
    } else {
      lose(error == asio::error::eof ? "the connection was closed" : error.message());
    }
    return false;
  }

  void connect(const Tcp::resolver::results_type& resolved) {
    std::vector<Tcp::endpoint> addresses(resolved.begin(), resolved.end());
    const auto first = static_cast<std::ptrdiff_t>(first_address_ % addresses.size());
    std::rotate(addresses.begin(), addresses.begin() + first, addresses.end());
    asio::async_connect(socket(), addresses, [self = shared_from_this()](NetError error, const Tcp::endpoint&) {
      if (self->may_continue(error)) self->open_websocket();
    });
  }

  void open_websocket() {
    has_connected_ = true;
    NetError ignored;
    socket().set_option(Tcp::no_delay(true), ignored);
    if (endpoint_.trust) stream_.next_layer().connect_tls(endpoint_.trust, endpoint_.host);
    stream_.read_message_max(max_incoming_message_bytes);
    stream_.auto_fragment(false);
    stream_.write_buffer_bytes(read_chunk_bytes);
    stream_.async_handshake(answer_, endpoint_.authority, endpoint_.target,
                            [self = shared_from_this()](NetError error) {
                              if (!self->may_continue(error)) return;
                              self->report_->traffic.opened = true;
                              self->read_next();
                            });
  }

  // Reads in pieces, so that a large message on a slow link does not look like silence.
  void read_next() {
    stream_.async_read_some(incoming_, read_chunk_bytes,
                            Completion([self = shared_from_this()](NetError error, std::size_t bytes) {
                              if (self->may_continue(error)) self->on_read(bytes);
                            }));
  }

  void on_read(std::size_t bytes) {
    report_->traffic.heard = true;
    report_->bytes += bytes + 1;  // Empty messages count too.
    if (stream_.is_message_done()) {
      report_->traffic.messages.emplace_back(static_cast<const char*>(incoming_.data().data()), incoming_.size());
      incoming_.clear();
    }
    read_next();
  }

  void write_next() {
    if (!unsent_.empty()) {
      stream_.async_write(
          asio::buffer(unsent_.front()),
          Completion([self = shared_from_this()](NetError error, std::size_t) { self->on_written(error); }));
    } else if (finishing_) {
      stream_.async_close(websocket::close_code::normal, [self = shared_from_this()](NetError) { self->drop(); });
    }
  }

  // A failed write is left for the reader to report, since the server's last answers and its `bye` may still be unread.
  void on_written(NetError error) {
    if (error || ended()) return;
    unsent_bytes_ -= unsent_.front().size();
    unsent_.pop_front();
    write_next();
  }

  Endpoint endpoint_;
  std::size_t first_address_;
  Report* report_;  // Null once the link has ended.
  Tcp::resolver resolver_;
  websocket::stream<tls::Stream, false> stream_;
  websocket::response_type answer_;
  boost::beast::flat_buffer incoming_;
  std::deque<std::string> unsent_;
  std::size_t unsent_bytes_ = 0;
  bool has_connected_ = false;
  bool finishing_ = false;
};

}  // namespace

struct Transport::Impl {
  Endpoint endpoint;
  Report report{};
  bool woken = false;
  std::size_t first_address = 0;
  asio::io_context io{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running{io.get_executor()};
  std::shared_ptr<SocketLink> link{};

  bool has_traffic_or_wake() const {
    return woken || report.traffic.opened || report.traffic.heard || report.traffic.lost;
  }
};

Transport::Transport(Endpoint endpoint) : impl_(new Impl{.endpoint = std::move(endpoint)}) {}

Transport::~Transport() {
  disconnect();
}

void Transport::connect() {
  disconnect();
  impl_->link = std::make_shared<SocketLink>(impl_->io, impl_->endpoint, impl_->first_address, impl_->report);
  impl_->link->start();
}

void Transport::disconnect() {
  // An address that never answers, such as IPv6 on a network that drops it, must not use up every attempt's time.
  if (impl_->link && !impl_->link->has_connected()) ++impl_->first_address;
  if (impl_->link) impl_->link->drop();
  impl_->link.reset();
  impl_->report = {};
}

void Transport::send(std::string message) {
  if (impl_->link) impl_->link->send(std::move(message));
}

Traffic Transport::wait(std::chrono::milliseconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (!impl_->has_traffic_or_wake() && impl_->io.run_one_until(deadline) != 0) {
  }
  while (impl_->report.bytes < max_bytes_per_wait && impl_->io.poll_one() != 0) {
  }
  impl_->woken = false;
  Report report = std::exchange(impl_->report, {});
  return std::move(report.traffic);
}

void Transport::finish(std::chrono::milliseconds timeout) {
  if (impl_->link && !impl_->link->ended()) {
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    impl_->link->finish();
    while (!impl_->link->ended() && impl_->io.run_one_until(deadline) != 0) impl_->report = {};
  }
  disconnect();
}

void Transport::wake() {
  asio::post(impl_->io, [impl = impl_.get()] { impl->woken = true; });
}

std::set<std::string> local_addresses() {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, decltype(&::freeifaddrs)> list(first, &::freeifaddrs);
  std::set<std::string> addresses;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || (entry->ifa_flags & IFF_RUNNING) == 0) continue;
    const int family = entry->ifa_addr->sa_family;
    if (family != AF_INET && family != AF_INET6) continue;
    const socklen_t bytes = family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
    std::array<char, NI_MAXHOST> text{};
    if (::getnameinfo(entry->ifa_addr, bytes, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) == 0) {
      addresses.emplace(text.data());
    }
  }
  return addresses;
}

}  // namespace bida::client
