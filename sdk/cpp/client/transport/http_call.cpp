#include "client/transport/http_call.hpp"

#include <sys/ioctl.h>

#include <algorithm>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <cctype>
#include <limits>
#include <optional>

#include "tls/stream.hpp"

namespace bida::client {
namespace {

using CallClock = std::chrono::steady_clock;

constexpr std::size_t body_chunk_bytes = std::size_t{64} * 1024;
constexpr std::uint32_t max_head_bytes = 32 * 1024;
/// The largest answer that is kept in memory is a page of one message.
constexpr std::size_t max_kept_body_bytes = std::size_t{1024} * 1024;
constexpr std::chrono::milliseconds progress_interval(100);
/// An address that never answers, such as IPv6 on a network that drops it, gives way to the next after this long.
constexpr std::chrono::seconds address_patience(3);

struct CallEnded {
  Error error;
};

std::string head_of(const Endpoint& endpoint, const HttpRequest& request) {
  std::string head = request.method + ' ' + path_prefix(endpoint) + request.path + " HTTP/1.1\r\n";
  head += "Host: " + endpoint.authority + "\r\nAuthorization: Bearer " + request.token + "\r\nConnection: close\r\n";
  for (const auto& [name, value] : request.headers) head.append(name).append(": ").append(value).append("\r\n");
  if (request.method == "POST" || request.method == "PATCH") {
    head += "Content-Length: " + std::to_string(request.body_bytes) + "\r\n";
  }
  return head + "\r\n";
}

/// Asio's handlers only note that their operation has ended. All else happens in run(), which throws CallEnded.
class HttpExchange {
 public:
  HttpExchange(const Endpoint& endpoint, const HttpRequest& request, const HttpBodies& bodies, const HttpLimits& limits)
      : endpoint_(endpoint), request_(request), bodies_(bodies), limits_(limits) {
    parser_.header_limit(max_head_bytes);
    parser_.body_limit(std::numeric_limits<std::uint64_t>::max());
    parser_.skip(request.method == "HEAD");
  }

  HttpAnswer run() {
    const std::stop_callback on_stop(limits_.stop, [this] { io_.stop(); });
    connect();
    // The head goes alone, since the first write makes the TLS handshake.
    outgoing_ = head_of(endpoint_, request_);
    while (!outgoing_.empty()) {
      start_write();
      while (!written_) wait();
      if (written_->error) fail(written_->error);
      finish_write();
    }
    start_read();
    write_more();
    while (!parser_.is_done()) {
      wait();
      // A failed write is left for the reader to report, since a refusal may be waiting to be read.
      if (written_ && !written_->error) {
        body_written_ += written_->bytes;
        finish_write();
        write_more();
      }
      if (read_) finish_read();
    }
    return std::move(answer_);
  }

 private:
  using Code = boost::system::error_code;
  using Resolver = boost::asio::ip::tcp::resolver;

  struct Outcome {
    Code error{};
    std::size_t bytes = 0;
  };

  [[noreturn]] void fail(const char* code, const std::string& cause) const {
    throw CallEnded{{code, endpoint_.authority + ": " + cause}};
  }

  [[noreturn]] void fail(Code error) const {
    if (const tls::Failure* failure = stream_.failure()) {
      fail(failure->kind == tls::Failure::Kind::certificate ? "certificate" : "network", failure->message);
    }
    fail("network", error == boost::asio::error::eof ? "the connection was closed" : error.message());
  }

  /// Runs one handler, or none for a short while.
  void wait() {
    io_.run_one_for(progress_interval);
    if (limits_.stop.stop_requested()) throw CallEnded{{"closed", "the transfer was cancelled"}};
    const CallClock::time_point now = CallClock::now();
    if (now >= next_report_) report_sent(now);
    if (now >= limits_.deadline) fail("timeout", "the transfer has not ended in time");
    if (now - moved_at_ >= limits_.silence) fail("timeout", "the transfer has stalled");
  }

  // The socket takes megabytes at once, which a slow link needs minutes for. So what counts is what has left it.
  void report_sent(CallClock::time_point now) {
    next_report_ = now + progress_interval;
    int unacknowledged = 0;
    if (body_written_ == 0 || ::ioctl(stream_.socket().native_handle(), TIOCOUTQ, &unacknowledged) != 0) {
      unacknowledged = 0;
    }
    const std::uint64_t sent = body_written_ - std::min(body_written_, static_cast<std::uint64_t>(unacknowledged));
    if (sent <= body_reported_) return;
    body_reported_ = sent;
    if (bodies_.on_sent) bodies_.on_sent(sent);
    moved_at_ = CallClock::now();
  }

  void connect() {
    resolver_.async_resolve(endpoint_.host, endpoint_.port, [this](Code error, Resolver::results_type addresses) {
      addresses_ = std::move(addresses);
      connected_ = error;
    });
    while (!connected_) wait();
    std::size_t left = addresses_.size();
    for (const auto& address : addresses_) {
      --left;
      if (try_address(address.endpoint(), left > 0)) break;
    }
    if (*connected_) fail(*connected_);
    Code ignored;
    stream_.socket().set_option(boost::asio::ip::tcp::no_delay(true), ignored);
    if (endpoint_.trust) stream_.connect_tls(endpoint_.trust, endpoint_.host);
  }

  bool try_address(const boost::asio::ip::tcp::endpoint& address, bool others_follow) {
    stream_.close();
    connected_.reset();
    stream_.socket().async_connect(address, [this](Code error) { connected_ = error; });
    const CallClock::time_point give_way_at = CallClock::now() + address_patience;
    while (!connected_) {
      if (others_follow && CallClock::now() >= give_way_at) stream_.close();
      wait();
    }
    return !*connected_ && stream_.socket().is_open();
  }

  void start_write() {
    stream_.async_write_some(boost::asio::buffer(outgoing_), [this](Code error, std::size_t bytes) {
      written_ = Outcome{error, bytes};
    });
  }

  void finish_write() {
    outgoing_.erase(0, written_->bytes);
    written_.reset();
    moved_at_ = CallClock::now();
  }

  void write_more() {
    const std::uint64_t left = request_.body_bytes - body_written_;
    if (left == 0 || parser_.got_some()) return;
    if (outgoing_.empty()) outgoing_ = bodies_.read(body_written_, std::min<std::uint64_t>(left, body_chunk_bytes));
    start_write();
  }

  void start_read() {
    stream_.async_read_some(boost::asio::buffer(incoming_), [this](Code error, std::size_t bytes) {
      read_ = Outcome{error, bytes};
    });
  }

  void finish_read() {
    const Outcome outcome = *std::exchange(read_, std::nullopt);
    if (outcome.error == boost::asio::error::eof && parser_.is_header_done() && parser_.need_eof()) {
      Code ignored;
      parser_.put_eof(ignored);
      return;
    }
    if (outcome.error) fail(outcome.error);
    unparsed_.append(incoming_, 0, outcome.bytes);
    while (!unparsed_.empty() && !parser_.is_done() && parse_some()) {
    }
    if (unparsed_.size() > max_head_bytes) fail("network", "the answer is not HTTP");
    moved_at_ = CallClock::now();
    if (!parser_.is_done()) start_read();
  }

  /// Returns false if it needs more bytes. What was read has been copied by now, so its buffer takes the body.
  bool parse_some() {
    namespace http = boost::beast::http;
    const bool had_head = parser_.is_header_done();
    http::buffer_body::value_type& room = parser_.get().body();
    room.data = incoming_.data();
    room.size = incoming_.size();
    Code error;
    unparsed_.erase(0, parser_.put(boost::asio::buffer(unparsed_), error));
    if (error && error != http::error::need_more && error != http::error::need_buffer) {
      fail("network", "the answer is not HTTP: " + error.message());
    }
    if (!had_head && parser_.is_header_done()) take_head();
    take_body(std::string_view(incoming_).substr(0, incoming_.size() - room.size));
    return error != http::error::need_more;
  }

  void take_head() {
    answer_.status = parser_.get().result_int();
    for (const auto& field : parser_.get()) {
      std::string name(field.name_string());
      for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
      answer_.headers.emplace(std::move(name), std::string(field.value()));
    }
    streams_body_ = bodies_.takes && bodies_.takes(answer_);
  }

  void take_body(std::string_view bytes) {
    if (bytes.empty()) return;
    if (streams_body_) return bodies_.write(bytes);
    answer_.body += bytes;
    if (answer_.body.size() > max_kept_body_bytes) fail("network", "the answer is too long");
  }

  const Endpoint& endpoint_;
  const HttpRequest& request_;
  const HttpBodies& bodies_;
  const HttpLimits& limits_;
  std::string outgoing_;
  std::string incoming_ = std::string(body_chunk_bytes, '\0');
  std::string unparsed_;

  boost::asio::io_context io_{1};
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> keep_running_{io_.get_executor()};
  Resolver resolver_{io_};
  tls::Stream stream_{tls::Stream::Socket(io_)};
  Resolver::results_type addresses_;
  std::optional<Code> connected_;
  std::optional<Outcome> written_;
  std::optional<Outcome> read_;

  std::uint64_t body_written_ = 0;
  std::uint64_t body_reported_ = 0;
  CallClock::time_point moved_at_ = CallClock::now();
  CallClock::time_point next_report_ = moved_at_ + progress_interval;
  boost::beast::http::response_parser<boost::beast::http::buffer_body> parser_;
  HttpAnswer answer_;
  bool streams_body_ = false;
};

}  // namespace

Result<HttpAnswer> http_call(const Endpoint& endpoint, const HttpRequest& request, const HttpBodies& bodies,
                             const HttpLimits& limits) {
  if (std::ranges::any_of(request.token, [](char c) { return c <= ' ' || c > '~'; })) {
    return Error{"unauthorized", "the token has characters that no token has"};
  }
  try {
    return HttpExchange(endpoint, request, bodies, limits).run();
  } catch (const CallEnded& ended) {
    return ended.error;
  } catch (const boost::system::system_error& error) {
    return Error{"network", endpoint.authority + ": " + error.what()};  // As when there are no descriptors left.
  }
}

}  // namespace bida::client
