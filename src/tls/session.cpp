#include "tls/session.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

#include <cerrno>
#include <new>

namespace bida::tls {

Session::Session(const Context& identity, int socket) : ssl_(SSL_new(identity.get()), SSL_free), socket_(socket) {
  if (!ssl_) throw std::bad_alloc();
  BIO* wire = new_wire(*this);
  SSL_set_bio(ssl_.get(), wire, wire);
  SSL_set_accept_state(ssl_.get());
}

Session::Session(const Context& trust, int socket, std::string host) : Session(trust, socket) {
  SSL_set_connect_state(ssl_.get());
  // An address is checked against the certificate's addresses, and may not be sent as the server's name.
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl_.get()), host.c_str()) == 1) return;
  if (host.size() > 1 && host.ends_with('.')) host.pop_back();
  SSL_set_hostflags(ssl_.get(), X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  if (SSL_set1_host(ssl_.get(), host.c_str()) != 1) throw std::bad_alloc();
  SSL_ctrl(ssl_.get(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, host.data());
}

// OpenSSL's own socket BIO raises SIGPIPE, which would end an app that has the SDK in it.
BIO* Session::new_wire(Session& session) {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "bida socket");
    if (made == nullptr) throw std::bad_alloc();
    BIO_meth_set_read(made, [](BIO* wire, char* into, int size) {
      Session& self = *static_cast<Session*>(BIO_get_data(wire));
      const ssize_t result = ::recv(self.socket_, into, static_cast<std::size_t>(size), MSG_DONTWAIT);
      return self.note_transfer(wire, result, BIO_FLAGS_READ);
    });
    BIO_meth_set_write(made, [](BIO* wire, const char* bytes, int size) {
      Session& self = *static_cast<Session*>(BIO_get_data(wire));
      const ssize_t result = ::send(self.socket_, bytes, static_cast<std::size_t>(size), MSG_DONTWAIT | MSG_NOSIGNAL);
      return self.note_transfer(wire, result, BIO_FLAGS_WRITE);
    });
    BIO_meth_set_ctrl(made, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return made;
  }();
  BIO* wire = BIO_new(method);
  if (wire == nullptr) throw std::bad_alloc();
  BIO_set_data(wire, &session);
  BIO_set_init(wire, 1);
  return wire;
}

int Session::note_transfer(BIO* wire, std::ptrdiff_t result, int direction) {
  socket_error_ = result < 0 ? errno : 0;
  BIO_clear_retry_flags(wire);
  if (socket_error_ == EAGAIN) BIO_set_flags(wire, direction | BIO_FLAGS_SHOULD_RETRY);
  return static_cast<int>(result);
}

Session::Step Session::read(std::span<char> into) {
  ERR_clear_error();
  std::size_t bytes = 0;
  const int result = SSL_read_ex(ssl_.get(), into.data(), into.size(), &bytes);
  return step_of(result, bytes);
}

Session::Step Session::write(std::span<const char> bytes) {
  ERR_clear_error();
  std::size_t written = 0;
  const int result = SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), &written);
  return step_of(result, written);
}

bool Session::at_end() {
  ERR_clear_error();
  char next = 0;
  const Step::Outcome outcome = step_of(SSL_peek(ssl_.get(), &next, 1), 0).outcome;
  return outcome == Step::Outcome::closed || outcome == Step::Outcome::broken;
}

void Session::finish() {
  if (!failure_) SSL_shutdown(ssl_.get());
  ERR_clear_error();
}

Session::Step Session::step_of(int result, std::size_t bytes) {
  using Outcome = Step::Outcome;
  switch (SSL_get_error(ssl_.get(), result)) {
    case SSL_ERROR_NONE:
      return {Outcome::done, bytes};
    case SSL_ERROR_WANT_READ:
      return {Outcome::needs_readable};
    case SSL_ERROR_WANT_WRITE:
      return {Outcome::needs_writable};
    case SSL_ERROR_ZERO_RETURN:
      return {Outcome::closed};
    case SSL_ERROR_SYSCALL:
      // An end without notice can cut nothing short unseen: HTTP and WebSocket both state their lengths.
      return {socket_error_ == 0 ? Outcome::closed : Outcome::broken, 0, socket_error_};
    default:
      if (!failure_) failure_ = take_failure();
      return {Outcome::broken, 0, EPROTO};
  }
}

Failure Session::take_failure() const {
  const int reason = ERR_GET_REASON(ERR_peek_error());
  const std::string cause = take_openssl_error();
  if (const long verdict = SSL_get_verify_result(ssl_.get()); verdict != X509_V_OK) {
    return {Failure::Kind::certificate,
            std::string("the server's certificate is refused: ") + X509_verify_cert_error_string(verdict)};
  }
  if (reason == SSL_R_HTTP_REQUEST) return {Failure::Kind::plain_http, "the client speaks HTTP without TLS"};
  if (reason == SSL_R_WRONG_VERSION_NUMBER) return {Failure::Kind::other, "the other side does not speak TLS"};
  return {Failure::Kind::other, "TLS has failed: " + cause};
}

}  // namespace bida::tls
