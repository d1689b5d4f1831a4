#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "tls/context.hpp"

struct bio_st;
struct ssl_st;

namespace bida::tls {

/// Why TLS itself gave up, rather than the network under it.
struct Failure {
  enum class Kind : std::uint8_t {
    certificate,  ///< the server's did not pass the client's checks
    plain_http,   ///< the client sent a request without TLS
    other,
  };

  Kind kind;
  std::string message;
};

/// One side of TLS on a connected socket, which it does not own. It never blocks, and the first read or write makes
/// the handshake. OpenSSL works on the socket directly, so an idle session holds no buffers: see Stream for figures.
class Session {
 public:
  static constexpr std::size_t record_bytes = 16384;

  struct Step {
    enum class Outcome : std::uint8_t {
      done,
      needs_readable,  ///< make the same call again once the socket is readable
      needs_writable,
      closed,
      broken,  ///< for `error_number`
    };

    Outcome outcome;
    std::size_t bytes = 0;
    int error_number = 0;
  };

  /// The server's side.
  Session(const Context& identity, int socket);
  /// The client's side, which accepts only a trusted certificate for `host`: a name or an IP address.
  Session(const Context& trust, int socket, std::string host);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  Step read(std::span<char> into);
  /// Writes all of `bytes`, or none.
  Step write(std::span<const char> bytes);
  /// Whether the next read would find the end. It takes nothing from that read.
  bool at_end();
  /// Tells the other side that nothing more will be written, if the socket has room for that.
  void finish();

  [[nodiscard]] const std::optional<Failure>& failure() const { return failure_; }

 private:
  static bio_st* new_wire(Session& session);
  int note_transfer(bio_st* wire, std::ptrdiff_t result, int direction);
  Step step_of(int result, std::size_t bytes);
  [[nodiscard]] Failure take_failure() const;

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
  int socket_;
  int socket_error_ = 0;
  std::optional<Failure> failure_;
};

}  // namespace bida::tls
