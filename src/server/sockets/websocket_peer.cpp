#include "server/sockets/websocket_peer.hpp"

#include <algorithm>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "delivery/session.hpp"
#include "server/clock.hpp"
#include "server/log.hpp"
#include "server/metrics/thread_meter.hpp"

namespace bida::server {
namespace {

namespace websocket = boost::beast::websocket;
using delivery::Session;
using protocol::ByeCode;

/// Beast makes room for as much of a read as the frame announces. So reads start small, and grow with what has arrived.
constexpr std::size_t first_read_bytes = 12 * protocol::kib;
constexpr std::size_t longest_read_bytes = 64 * protocol::kib;
constexpr std::size_t kept_input_bytes = 4 * protocol::kib;

void log_end_of(const Session& session) {
  std::string line = "the connection of ";
  if (session.caller()) protocol::append_quoted(line, session.caller()->user);
  line += session.caller() ? " has ended" : "a client that was not signed in has ended";
  if (const auto& bye = session.bye()) line += " with `" + std::string(name_of(bye->code)) + "`: " + bye->message;
  log_debug(line);
}

/// Joins a Session to a socket.
class WebSocketPeer final : public Peer {
 public:
  WebSocketPeer(Worker& worker, tls::Stream stream, model::Now now)
      : Peer(worker),
        id_(worker.new_id()),
        stream_(std::move(stream)),
        session_(id_, worker.host(), now),
        unwanted_since_(now.steady) {
    take_share(id_, now.steady);
  }

  void start(const HttpRequest& handshake) {
    worker_.add(id_, shared_from_this());
    if (ThreadMeter* meter = worker_.meter()) meter->note_connected();
    stream_.auto_fragment(false);
    // Beast would close without a `bye`, so the size is checked in on_read().
    stream_.read_message_max(0);
    stream_.set_option(websocket::stream_base::decorator(
        [](websocket::response_type& response) { response.set(boost::beast::http::field::server, "bida"); }));
    stream_.control_callback([this](websocket::frame_type, auto) { note_heard(read_clock()); });
    stream_.async_accept(handshake, then(&WebSocketPeer::on_accepted));
    set_alarm(session_.deadline());
  }

  void handle_reply(model::Reply reply, model::Now now) override { session_.handle_reply(std::move(reply), now); }
  void flush() override { step(read_clock()); }
  [[nodiscard]] model::Instant stranger_since() const override {
    return session_.greeted() && !evicted_ ? model::never : unwanted_since_;
  }

  // A client that is not taking what is written would keep its buffers while the `bye` waits behind them.
  void evict(protocol::Bye bye) override {
    const model::Now now = read_clock();
    session_.end(std::move(bye), now);
    const bool evicted_before = evicted_;
    evicted_ = true;
    if (evicted_before || !output_.empty()) return drop();
    unwanted_since_ = now.steady;
    step(now);
  }

  void shut_down() override {
    const model::Now now = read_clock();
    session_.end({ByeCode::shutdown, "the server is stopping; connect again"}, now);
    step(now);
  }

  void drop() override {
    if (phase_ == Phase::gone) return;
    phase_ = Phase::gone;
    if (ThreadMeter* meter = worker_.meter()) meter->note_disconnected();
    if (is_logged(LogLevel::debug)) log_end_of(session_);
    stream_.next_layer().close();
    cancel_alarm();
    share_.reset();
    session_.handle_closed();
    worker_.remove(id_);
  }

 private:
  enum class Phase : std::uint8_t { accepting, open, closing, gone };

  void note_heard(model::Now now) {
    session_.handle_bytes(now);
    if (share_) share_->note_heard(now.steady);
  }

  void on_accepted(SocketError error) {
    if (error || phase_ == Phase::gone) return drop();
    phase_ = Phase::open;
    step(read_clock());
  }

  void on_read(SocketError error) {
    reading_ = false;
    if (phase_ != Phase::open) return;
    if (error) return drop();
    const model::Now now = read_clock();
    note_heard(now);
    const std::uint64_t limit = worker_.host().limits.frame_bytes;
    if (stream_.got_binary()) {
      session_.end({ByeCode::bad_frame, "messages must be text, not binary"}, now);
    } else if (input_.size() > limit) {
      session_.end({ByeCode::too_large, "a message is over the limit of " + std::to_string(limit) + " bytes"}, now);
    } else if (stream_.is_message_done()) {
      session_.handle_message({static_cast<const char*>(input_.data().data()), input_.size()}, now);
    }
    step(now);
  }

  void on_written(SocketError error) {
    if (error || phase_ == Phase::gone) return drop();
    std::string().swap(output_);
    const model::Now now = read_clock();
    session_.handle_written(now);
    step(now);
  }

  void on_closed(SocketError /*error*/) { drop(); }

  void handle_alarm() override {
    if (phase_ == Phase::accepting) return drop();
    const model::Now now = read_clock();
    session_.handle_time(now);
    step(now);
  }

  [[nodiscard]] std::size_t held_bytes() const {
    return input_.capacity() + output_.size() + session_.buffered_bytes();
  }

  /// Does whatever the session wants done next.
  void step(model::Now now) {
    if (phase_ == Phase::gone || phase_ == Phase::accepting) return;
    if (session_.status() == Session::Status::stuck) return drop();
    if (!reading_ && (stream_.is_message_done() || session_.ending())) {
      input_.clear();
      if (input_.capacity() > kept_input_bytes) input_.shrink_to_fit();
    }
    if (session_.greeted()) share_->sign_in(*session_.caller());
    share_->resize(held_bytes());
    if (std::string message = session_.poll_message(now); !message.empty()) {
      output_ = std::move(message);
      stream_.async_write(asio::buffer(output_), then(&WebSocketPeer::on_written));
    }
    if (session_.wants_input() && !reading_) {
      reading_ = true;
      const std::size_t read_bytes = std::clamp(input_.size(), first_read_bytes, longest_read_bytes);
      stream_.async_read_some(input_, read_bytes, then(&WebSocketPeer::on_read));
    }
    if (session_.status() == Session::Status::said_bye && phase_ == Phase::open) {
      phase_ = Phase::closing;
      stream_.async_close(websocket::close_code::normal, then(&WebSocketPeer::on_closed));
    }
    set_alarm(session_.deadline());
    worker_.submit_soon();
  }

  model::ConnectionId id_;
  websocket::stream<tls::Stream, false> stream_;
  Session session_;
  model::Instant unwanted_since_;  ///< when it was accepted, or evicted
  boost::beast::flat_buffer input_;
  std::string output_;
  Phase phase_ = Phase::accepting;
  bool reading_ = false;
  bool evicted_ = false;
};

}  // namespace

void serve_websocket(Worker& worker, tls::Stream stream, const HttpRequest& handshake) {
  std::make_shared<WebSocketPeer>(worker, std::move(stream), read_clock())->start(handshake);
}

}  // namespace bida::server
