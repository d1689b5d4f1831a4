#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/beast/websocket/teardown.hpp>
#include <memory>
#include <string>
#include <utility>

#include "tls/session.hpp"

namespace bida::tls {

namespace asio = boost::asio;

/// A socket that is plain or TLS, as is decided at run time, so that Beast is compiled once for both. While plain it
/// costs one pointer and a branch. It is for one thread, one read and one write at a time, and must stay in place while
/// either is pending.
///
/// It stands in for asio::ssl::stream, which keeps four 17 KiB buffers for as long as it lives. An idle connection
/// takes 18 KiB here and 76 KiB there: the growth of a server's resident memory over 1,000 TLS 1.3 connections that
/// have each echoed 200 bytes, with the same Context (Boost 1.81, OpenSSL 3.0).
class Stream {
 public:
  using executor_type = asio::io_context::executor_type;
  using Socket = asio::basic_stream_socket<asio::ip::tcp, executor_type>;
  using Error = boost::system::error_code;

  explicit Stream(Socket socket) : socket_(std::move(socket)) {}

  executor_type get_executor() { return socket_.get_executor(); }
  Socket& socket() { return socket_; }

  // Either of these two comes once the socket is connected, before the first read or write.
  void accept_tls(const Context& identity) { session_ = std::make_unique<Session>(identity, socket_.native_handle()); }
  void connect_tls(const Context& trust, const std::string& host) {
    session_ = std::make_unique<Session>(trust, socket_.native_handle(), host);
  }
  /// Goes on in plain, to tell a client that does not speak TLS so.
  void abandon_tls() { session_.reset(); }
  /// Null unless an operation has failed because of TLS.
  [[nodiscard]] const Failure* failure() const {
    return session_ && session_->failure() ? &*session_->failure() : nullptr;
  }

  /// For a socket that is readable: whether that is because the other side has left.
  bool at_end() {
    Error ignored;
    return session_ ? session_->at_end() : socket_.available(ignored) == 0;
  }

  /// Nothing more will be written.
  void finish_tls() {
    if (session_ && socket_.is_open()) session_->finish();
  }

  void close() {
    Error ignored;
    socket_.close(ignored);
  }

  template <class Buffers, class Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    if (!session_) return static_cast<void>(socket_.async_read_some(buffers, std::forward<Handler>(handler)));
    asio::mutable_buffer into;
    const auto end = asio::buffer_sequence_end(buffers);
    for (auto next = asio::buffer_sequence_begin(buffers); next != end && into.size() == 0; ++next) into = *next;
    auto transfer = std::make_unique<TransferFor<std::decay_t<Handler>>>(std::forward<Handler>(handler));
    transfer->into = {static_cast<char*>(into.data()), into.size()};
    attempt(std::move(transfer));
  }

  /// Writes what the socket takes at once, and gives its size. That is 0 through TLS, and after a failure, which the
  /// next asynchronous write reports.
  template <class Buffers>
  std::size_t try_write(const Buffers& buffers) {
    if (session_) return 0;
    Error error;
    if (!socket_.non_blocking()) socket_.non_blocking(true, error);
    return error ? 0 : socket_.write_some(buffers, error);
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    if (!session_) return static_cast<void>(socket_.async_write_some(buffers, std::forward<Handler>(handler)));
    // Joined, or each header would be a record and a packet of its own.
    std::string record(std::min(asio::buffer_size(buffers), Session::record_bytes), '\0');
    asio::buffer_copy(asio::buffer(record), buffers);
    auto transfer = std::make_unique<TransferFor<std::decay_t<Handler>>>(std::forward<Handler>(handler));
    transfer->record = std::move(record);
    attempt(std::move(transfer));
  }

 private:
  /// One read or write through TLS. It hides the handler's type, so that what follows is compiled once.
  struct Transfer {
    virtual ~Transfer() = default;
    virtual void complete(Error error, std::size_t bytes) = 0;

    std::span<char> into;
    std::string record;
  };

  template <class Handler>
  struct TransferFor final : Transfer {
    explicit TransferFor(Handler given) : handler(std::move(given)) {}
    void complete(Error error, std::size_t bytes) override { std::move(handler)(error, bytes); }

    Handler handler;
  };

  void attempt(std::unique_ptr<Transfer> transfer) {
    using Outcome = Session::Step::Outcome;
    // The session knows the socket by its number, which may be another's by now.
    if (!socket_.is_open()) return complete_soon(std::move(transfer), asio::error::operation_aborted);
    if (transfer->into.empty() && transfer->record.empty()) return complete_soon(std::move(transfer), {});
    const auto step = transfer->into.empty() ? session_->write(transfer->record) : session_->read(transfer->into);
    switch (step.outcome) {
      case Outcome::done:
        return complete_soon(std::move(transfer), {}, step.bytes);
      case Outcome::needs_readable:
        return attempt_when(Socket::wait_read, std::move(transfer));
      case Outcome::needs_writable:
        return attempt_when(Socket::wait_write, std::move(transfer));
      case Outcome::closed:
        return complete_soon(std::move(transfer), asio::error::eof);
      case Outcome::broken:
        return complete_soon(std::move(transfer), {step.error_number, boost::system::system_category()});
    }
  }

  void attempt_when(Socket::wait_type ready, std::unique_ptr<Transfer> transfer) {
    socket_.async_wait(ready, [this, transfer = std::move(transfer)](Error error) mutable {
      if (error) return transfer->complete(error, 0);
      attempt(std::move(transfer));
    });
  }

  void complete_soon(std::unique_ptr<Transfer> transfer, Error error, std::size_t bytes = 0) {
    asio::post(get_executor(), [transfer = std::move(transfer), error, bytes] { transfer->complete(error, bytes); });
  }

  Socket socket_;
  std::unique_ptr<Session> session_;
};

// Beast finds these two by their names.

inline void beast_close_socket(Stream& stream) {
  stream.close();
}

template <class Handler>
void async_teardown(boost::beast::role_type role, Stream& stream, Handler&& handler) {
  stream.finish_tls();
  boost::beast::websocket::async_teardown(role, stream.socket(), std::forward<Handler>(handler));
}

}  // namespace bida::tls
