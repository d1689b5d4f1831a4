#include "server/sockets/websocket_peer.hpp"

#include <algorithm>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "delivery/session.hpp"
#include "protocol/names.hpp"
#include "server/clock.hpp"
#include "server/log.hpp"
#include "server/metrics/thread_meter.hpp"
#include "server/sockets/websocket_frames.hpp"

namespace bida::server {
namespace {

namespace websocket = boost::beast::websocket;
using delivery::Session;
using protocol::ByeCode;

/// A read makes room for what a frame has announced only in step with what has arrived of its message.
constexpr std::size_t usual_read_bytes = 2 * protocol::kib;
constexpr std::size_t first_long_read_bytes = 12 * protocol::kib;
constexpr std::size_t longest_read_bytes = 64 * protocol::kib;
/// For a closing handshake that no `bye` has begun.
constexpr std::chrono::seconds time_for_closing_handshake(5);

void log_end_of(const Session& session) {
  std::string line = "the connection of ";
  if (session.caller()) protocol::append_quoted(line, session.caller()->user);
  line += session.caller() ? " has ended" : "a client that was not signed in has ended";
  if (const auto& bye = session.bye()) line += " with `" + std::string(name_of(bye->code)) + "`: " + bye->message;
  log_debug(line);
}

/// Joins a Session to a socket. Beast makes only the opening handshake; websocket_frames.hpp says why.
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
    worker_.meter().note_connected();
    opening_ = std::make_unique<websocket::stream<tls::Stream&, false>>(stream_);
    opening_->set_option(websocket::stream_base::decorator(
        [](websocket::response_type& response) { response.set(boost::beast::http::field::server, "bida"); }));
    opening_->async_accept(handshake, then(&WebSocketPeer::on_accepted));
    set_alarm(session_.deadline());
  }

  void handle_reply(model::Reply&& reply, model::Now now) override { session_.handle_reply(std::move(reply), now); }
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
    worker_.meter().note_disconnected();
    if (is_logged(LogLevel::debug)) log_end_of(session_);
    stream_.close();
    cancel_alarm();
    share_.reset();
    session_.handle_closed();
    worker_.remove(id_);
  }

 private:
  using Piece = FrameReader::Piece;

  enum class Phase : std::uint8_t {
    accepting,
    open,
    closing,  ///< our close frame is sent, and the client's is awaited
    closed,   ///< no more frames are read, and the socket is shut once ours are written
    shut,     ///< the client's end of the socket is awaited
    gone,
  };

  void on_accepted(SocketError error) {
    opening_.reset();
    if (error || phase_ == Phase::gone) return drop();
    phase_ = Phase::open;
    step(read_clock());
  }

  void on_read(SocketError error, std::size_t bytes) {
    reading_ = false;
    if (error || phase_ == Phase::gone) return drop();
    input_.commit(bytes);
    const model::Now now = read_clock();
    session_.handle_bytes(now);
    share_->note_heard(now.steady);
    step(now);
  }

  void on_written(SocketError error) {
    if (error || phase_ == Phase::gone) return drop();
    const model::Now now = read_clock();
    std::string().swap(output_);
    output_.swap(next_output_);
    write_output(now);
    step(now);
  }

  void on_closed(SocketError /*error*/) { drop(); }

  void handle_alarm() override {
    const model::Now now = read_clock();
    if (phase_ == Phase::accepting || now.steady >= close_due_) return drop();
    if (phase_ == Phase::open) session_.handle_time(now);
    step(now);
  }

  /// Does whatever the session wants done next.
  void step(model::Now now) {
    if (phase_ == Phase::gone || phase_ == Phase::accepting) return;
    write_messages(now);
    while (wants_frames() && take_piece(now)) write_messages(now);
    if (session_.status() == Session::Status::stuck) return drop();
    if (phase_ != Phase::open || session_.ending()) std::string().swap(message_);
    if (wants_frames()) read_more();
    if (phase_ == Phase::closed && output_.empty()) {
      phase_ = Phase::shut;
      async_teardown(boost::beast::role_type::server, stream_, then(&WebSocketPeer::on_closed));
    }
    if (session_.greeted()) share_->sign_in(*session_.caller());
    share_->resize(held_bytes());
    set_alarm(phase_ == Phase::open ? session_.deadline() : close_due_);
    worker_.submit_soon();
  }

  [[nodiscard]] std::size_t held_bytes() const {
    return input_.capacity() + message_.capacity() + output_.size() + next_output_.size() + session_.buffered_bytes();
  }

  // Nothing is read while a frame waits behind another, or the pongs for a client that does not read would pile up.
  [[nodiscard]] bool wants_frames() const {
    if (reading_) return false;
    return phase_ == Phase::closing || (phase_ == Phase::open && session_.wants_input() && next_output_.empty());
  }

  void read_more() {
    const std::size_t most_bytes = std::clamp(message_.size(), first_long_read_bytes, longest_read_bytes);
    const std::size_t bytes = std::clamp<std::uint64_t>(reader_.missing_bytes(), usual_read_bytes, most_bytes);
    if (input_.capacity() > bytes) input_.shrink_to_fit();
    reading_ = true;
    stream_.async_read_some(input_.prepare(bytes - input_.size()), then(&WebSocketPeer::on_read));
  }

  /// False if more bytes are needed.
  bool take_piece(model::Now now) {
    std::span<char> rest(static_cast<char*>(input_.data().data()), input_.size());
    const std::optional<Piece> piece = reader_.take(rest);
    if (piece) handle_piece(*piece, now);
    input_.consume(input_.size() - rest.size());
    return piece.has_value();
  }

  void handle_piece(const Piece& piece, model::Now now) {
    using enum Piece::Kind;
    if (piece.kind == broken) return close_without_bye(CloseCode::protocol_error, now);
    if (piece.kind == close) return close_without_bye(answer_to_close(piece.payload), now);
    if (phase_ != Phase::open) return;
    if (piece.kind == text) return handle_text(piece, now);
    if (piece.kind == ping) return write_frame(Opcode::pong, piece.payload, now);
    if (piece.kind == binary) session_.end({ByeCode::bad_frame, "messages must be text, not binary"}, now);
  }

  void handle_text(const Piece& piece, model::Now now) {
    const std::uint64_t limit = worker_.host().limits.frame_bytes;
    if (message_.size() + piece.payload.size() > limit) {
      return session_.end({ByeCode::too_large, "a message is over the limit of " + std::to_string(limit) + " bytes"},
                          now);
    }
    const bool is_whole = piece.ends_message && message_.empty();
    if (!is_whole) message_ += piece.payload;
    if (!piece.ends_message) return;
    const std::string_view text = is_whole ? piece.payload : message_;
    session_.handle_message(text, now);
    // The JSON parser takes only UTF-8, so a message that the session has accepted needs no second check.
    if (session_.ending() && !protocol::is_utf8(text)) close_without_bye(CloseCode::not_utf8, now);
    std::string().swap(message_);
  }

  void close_without_bye(CloseCode code, model::Now now) {
    if (phase_ == Phase::open) begin_closing(code, now.steady + time_for_closing_handshake, now);
    phase_ = Phase::closed;
  }

  void begin_closing(CloseCode code, model::Instant due, model::Now now) {
    phase_ = Phase::closing;
    close_due_ = due;
    write_frame(Opcode::close, close_payload(code), now);
  }

  void write_messages(model::Now now) {
    while (phase_ == Phase::open) {
      if (session_.status() == Session::Status::said_bye)
        return begin_closing(CloseCode::normal, session_.deadline(), now);
      const std::string message = session_.poll_message(now);
      if (message.empty()) return;
      write_frame(Opcode::text, message, now);
    }
  }

  void write_frame(Opcode opcode, std::string_view payload, model::Now now) {
    const std::string header = frame_header(opcode, payload.size());
    if (!output_.empty()) {
      next_output_.append(header).append(payload);
      return;
    }
    const std::size_t written = stream_.try_write(std::array{asio::buffer(header), asio::buffer(payload)});
    const std::size_t written_of_header = std::min(written, header.size());
    output_.append(header, written_of_header).append(payload.substr(written - written_of_header));
    write_output(now);
  }

  void write_output(model::Now now) {
    if (output_.empty()) return session_.handle_written(now);
    asio::async_write(stream_, asio::buffer(output_), then(&WebSocketPeer::on_written));
  }

  model::ConnectionId id_;
  tls::Stream stream_;
  std::unique_ptr<websocket::stream<tls::Stream&, false>> opening_;  ///< while accepting
  Session session_;
  model::Instant unwanted_since_;  ///< when it was accepted, or evicted
  model::Instant close_due_ = model::never;
  boost::beast::flat_buffer input_;
  FrameReader reader_;
  std::string message_;      ///< the start of one that is coming in several pieces
  std::string output_;       ///< what the socket has not taken at once, while it is being written
  std::string next_output_;  ///< the frames that wait for that
  Phase phase_ = Phase::accepting;
  bool reading_ = false;
  bool evicted_ = false;
};

}  // namespace

void serve_websocket(Worker& worker, tls::Stream stream, const HttpRequest& handshake) {
  std::make_shared<WebSocketPeer>(worker, std::move(stream), read_clock())->start(handshake);
}

}  // namespace bida::server
