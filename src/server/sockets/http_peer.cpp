#include "server/sockets/http_peer.hpp"

#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>

#include "server/clock.hpp"
#include "server/files/tus.hpp"
#include "server/http/exchange.hpp"
#include "server/log.hpp"
#include "server/metrics/thread_meter.hpp"
#include "server/sockets/certificate.hpp"
#include "server/sockets/http_messages.hpp"
#include "server/sockets/transfer_pump.hpp"
#include "server/sockets/websocket_peer.hpp"

namespace bida::server {
namespace {

constexpr std::size_t bytes_per_discard = 4 * protocol::kib;
constexpr std::chrono::seconds time_to_close(2);
/// A request that has to make way for its user's newer connections may still finish, unless its client is this slow.
constexpr std::chrono::seconds time_to_make_way(1);
/// A disk or S3 has failed by itself long before.
constexpr std::chrono::minutes time_for_file_thread(10);

/// Reads requests and writes their responses, one at a time.
class HttpPeer final : public Peer, public TransferPump::Owner {
 public:
  HttpPeer(Worker& worker, const Service& service, Socket socket)
      : Peer(worker), service_(service), stream_(std::move(socket)) {
    // The handshake is part of the first read, and has that read's deadline.
    if (service.certificate != nullptr) stream_.accept_tls(service.certificate->context());
  }

  /// Each request is a new connection to the engine, so that a late reply to an earlier one finds nobody.
  void read_head(model::Duration patience) {
    worker_.remove(id_);
    worker_.add(id_ = worker_.new_id(), shared_from_this());
    parser_.emplace();
    parser_->header_limit(max_header_bytes);
    parser_->body_limit(UINT64_MAX);
    is_of_files_ = false;
    eviction_.reset();
    enter(Phase::head, patience);
    take_share(id_, phase_since_);
    http::async_read_header(stream_, input_, *parser_, then(&HttpPeer::on_head));
  }

  void handle_reply(model::Reply&& reply, model::Now now) override {
    if (phase_ != Phase::engine) return;
    if (auto response = exchange_->handle_reply(std::move(reply), now)) return respond(std::move(*response));
    if (polling() && eviction_) return respond(bye_response(*eviction_));
    set_alarm(exchange_->deadline());
    if (polling()) stream_.socket().async_wait(Socket::wait_read, then(&HttpPeer::on_readable));
    worker_.submit_soon();
  }

  void shut_down() override {
    if (phase_ < Phase::engine) return drop();
    if (pump_) return end_transfer({protocol::ByeCode::shutdown, "the server is stopping; try again"});
    if (polling()) return respond(exchange_->no_events());
    deadline_ = std::min(deadline_, std::chrono::steady_clock::now() + time_to_close);
    set_alarm(deadline_);
  }

  void evict(protocol::Bye bye) override {
    if (pump_) return end_transfer(std::move(bye));
    const bool for_memory = bye.code != protocol::ByeCode::too_many_connections;
    eviction_ = std::move(bye);
    if (polling()) return respond(bye_response(*eviction_));
    if (phase_ == Phase::body && for_memory) return interrupt_body();
    if (phase_ == Phase::writing && for_memory) return drop();
    if (phase_ == Phase::body || phase_ == Phase::writing) enter(phase_, time_to_make_way);
  }

  void drop() override {
    phase_ = Phase::gone;
    stream_.close();
    cancel_alarm();
    exchange_.reset();
    share_.reset();
    const std::shared_ptr<TransferPump> ended = std::move(pump_);
    worker_.remove(id_);
  }

  [[nodiscard]] model::Instant stranger_since() const override {
    return exchange_ || pump_ ? model::never : phase_since_;
  }

 private:
  enum class Phase : std::uint8_t { head, body, interrupted, engine, transfer, writing, closing, gone };

  [[nodiscard]] const protocol::Limits& limits() const { return worker_.host().limits; }
  [[nodiscard]] model::Duration idle_timeout() const { return std::chrono::milliseconds(limits().idle_timeout_ms); }
  [[nodiscard]] bool polling() const { return phase_ == Phase::engine && exchange_->deadline() != model::never; }

  void enter(Phase phase, model::Duration patience) {
    phase_ = phase;
    phase_since_ = std::chrono::steady_clock::now();
    deadline_ = phase_since_ + (worker_.stopping() ? time_to_close : patience);
    set_alarm(deadline_);
  }

  void on_head(SocketError error) {
    if (phase_ != Phase::head) return;
    if (error) return refuse(error);
    const HttpRequest& request = parser_->get();
    const RequestHead head = head_of(request, service_.certificate != nullptr);
    is_of_files_ = is_of_files(head);
    route_ = service_.route(head);
    if (std::holds_alternative<Routes::Files>(route_)) return start_transfer(head);
    if (parser_->content_length().value_or(0) > limits().frame_bytes) return refuse(http::error::body_limit);
    parser_->body_limit(limits().frame_bytes);
    if (auto* response = std::get_if<Response>(&route_)) return respond(std::move(*response));
    if (std::holds_alternative<Routes::WebSocket>(route_)) {
      serve_websocket(worker_, std::move(stream_), request);
      return drop();
    }
    if (std::holds_alternative<Routes::Api>(route_)) {
      exchange_.emplace(id_, worker_.host());
      auto refusal = exchange_->authorize(request[http::field::authorization], read_clock());
      if (refusal) return respond(std::move(*refusal));
      share_->sign_in(exchange_->caller());
    }
    enter(Phase::body, idle_timeout());
    if (!expects_continue(request)) return read_body({});
    asio::async_write(stream_, asio::buffer(continue_response), then(&HttpPeer::read_body));
  }

  void start_transfer(const RequestHead& head) {
    Shared& shared = worker_.shared();
    if (shared.files == nullptr) {
      return respond(error_response({protocol::ErrorCode::forbidden, "a cluster takes files only with --s3-url"}));
    }
    auto admitted = shared.files->admit(file_request_of(*parser_, head), worker_.host(), read_clock());
    if (!admitted) return respond(admitted.error());
    share_->sign_in(admitted->account);
    if (shared.sockets >= shared.max_sockets) {
      shared.shares.free_a_socket();
      return respond(bye_response({protocol::ByeCode::unavailable, "the server has too many files open; try again"}));
    }
    phase_ = Phase::transfer;
    const std::shared_ptr<Owner> owner(shared_from_this(), this);
    const auto pump = std::make_shared<TransferPump>(worker_, *shared.files, std::move(*admitted),
                                                     TransferPump::Connection{owner, stream_, input_, *parser_});
    pump_ = pump;
    pump->begin();
  }

  /// A transfer ends at its next step, and one that waits for its client is made to take that step.
  void end_transfer(protocol::Bye bye) {
    eviction_ = std::move(bye);
    enter(phase_, time_to_make_way);
    SocketError ignored;
    if (phase_ == Phase::transfer) stream_.socket().cancel(ignored);
  }

  bool may_wait(bool for_client, std::size_t buffer_bytes) override {
    if (phase_ == Phase::gone) return false;
    if (eviction_ && phase_ == Phase::transfer) {
      respond(bye_response(*eviction_));
      return false;
    }
    share_->note_heard(std::chrono::steady_clock::now());
    share_->resize(buffer_bytes);
    // A download that has to make way keeps the deadline that it was given.
    if (!eviction_) enter(phase_, for_client ? idle_timeout() : time_for_file_thread);
    return true;
  }

  void on_body_failed(SocketError error) override {
    if (phase_ == Phase::gone) return;
    if (eviction_) return respond(bye_response(*eviction_));
    refuse(error);
  }

  void read_body(SocketError error) {
    if (error) return drop();
    if (parser_->is_done()) return on_body({});
    parser_->eager(true);
    http::async_read_some(stream_, input_, *parser_, then(&HttpPeer::on_body));
  }

  /// The response has to wait until the read has let go of the parser.
  void interrupt_body() {
    enter(Phase::interrupted, time_to_make_way);
    SocketError ignored;
    stream_.socket().cancel(ignored);
  }

  void on_body(SocketError error) {
    if (phase_ == Phase::interrupted) return respond(bye_response(*eviction_));
    if (phase_ != Phase::body) return;
    if (error) return refuse(error);
    share_->note_heard(std::chrono::steady_clock::now());
    share_->resize(input_.capacity() + parser_->get().body().capacity());
    if (!parser_->is_done()) return read_body({});
    const boost::beast::flat_buffer bytes = std::move(parser_->get().body());
    const std::string_view body(static_cast<const char*>(bytes.data().data()), bytes.size());
    if (!exchange_) return respond(worker_.shared().routes.sign_in(body, read_clock().unix_ms));
    if (auto refusal = exchange_->start(std::get<Routes::Api>(route_).type, body, read_clock()))
      return respond(std::move(*refusal));
    // The longest poll, and then as long again as anything else may take.
    enter(Phase::engine, std::chrono::milliseconds(protocol::max_wait_ms) + idle_timeout());
    worker_.submit_soon();
  }

  void refuse_tls(const tls::Failure& failure) {
    worker_.meter().note_tls_failure();
    log_debug("a connection is refused: " + failure.message);
    if (failure.kind != tls::Failure::Kind::plain_http) return drop();
    stream_.abandon_tls();
    respond(error_response({protocol::ErrorCode::invalid, "this port speaks TLS: use https:// or wss://"}));
  }

  void refuse(SocketError error) {
    if (const tls::Failure* failure = stream_.failure()) return refuse_tls(*failure);
    if (auto refusal = refusal_of(error, limits().frame_bytes)) return respond(std::move(*refusal));
    drop();
  }

  /// The client may have given up its long poll.
  void on_readable(SocketError error) {
    if (!error && polling() && stream_.at_end()) drop();
  }

  void handle_alarm() override {
    const model::Instant now = std::chrono::steady_clock::now();
    if (polling() && now >= exchange_->deadline()) return respond(exchange_->no_events());
    if (now >= deadline_) return phase_ == Phase::body && eviction_ ? interrupt_body() : drop();
    set_alarm(polling() ? std::min(deadline_, exchange_->deadline()) : deadline_);
  }

  void respond(Response ours) override {
    if (phase_ == Phase::gone) return;
    SocketError ignored;
    if (polling()) stream_.socket().cancel(ignored);
    exchange_.reset();
    worker_.submit_soon();
    parser_->get().body() = {};
    share_->resize(ours.body.size());
    const bool is_head = parser_->get().method() == http::verb::head;
    bytes_after_body_ = ours.length && !is_head ? *ours.length - ours.body.size() : 0;
    if (bytes_after_body_ == 0) pump_.reset();
    if (is_of_files_) complete_tus_response(file_request_of(*parser_, head_of(parser_->get(), false)), ours);
    service_.cors.add_headers(parser_->get()[http::field::origin], is_of_files_, ours);
    if (service_.metered) worker_.meter().note_response(ours.status);
    response_ = compose(std::move(ours), *parser_, !worker_.stopping());
    enter(Phase::writing, eviction_ ? time_to_make_way : idle_timeout());
    http::async_write(stream_, *response_, then(&HttpPeer::on_written));
  }

  void on_written(SocketError error) override {
    if (error || phase_ == Phase::gone) return drop();
    if (bytes_after_body_ > 0) {
      std::string().swap(response_->body());
      return pump_->write_rest(std::exchange(bytes_after_body_, 0));
    }
    pump_.reset();
    const bool keep_alive = response_->keep_alive() && !worker_.stopping();
    response_.reset();
    share_.reset();
    input_.shrink_to_fit();
    if (keep_alive) return read_head(idle_timeout());
    stream_.finish_tls();
    stream_.socket().shutdown(Socket::shutdown_send, error);
    enter(Phase::closing, time_to_close);
    discard_input(error);
  }

  /// Closing with input unread would reset the connection, and the client might lose the response.
  void discard_input(SocketError error) {
    if (error) return drop();
    input_.clear();
    stream_.socket().async_read_some(input_.prepare(bytes_per_discard), then(&HttpPeer::discard_input));
  }

  const Service& service_;
  tls::Stream stream_;
  model::ConnectionId id_ = 0;
  Phase phase_ = Phase::head;
  model::Instant phase_since_;
  model::Instant deadline_;
  boost::beast::flat_buffer input_{2 * std::size_t{max_header_bytes}};
  std::optional<HttpParser> parser_;
  Routes::Route route_;
  bool is_of_files_ = false;
  std::optional<Exchange> exchange_;
  std::shared_ptr<TransferPump> pump_;
  std::optional<HttpResponse> response_;
  std::uint64_t bytes_after_body_ = 0;     ///< of the response, which the pump writes
  std::optional<protocol::Bye> eviction_;  ///< of the current request
};

}  // namespace

void serve_http(Worker& worker, const Service& service, Socket socket) {
  if (worker.stopping()) return;
  std::make_shared<HttpPeer>(worker, service, std::move(socket))->read_head(worker.host().hello_timeout);
}

}  // namespace bida::server
