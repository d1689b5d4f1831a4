#include "support/proxy.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <optional>
#include <system_error>

namespace bida::test {
namespace {

sockaddr_in loopback(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

int without_delay(int socket) {
  const int on = 1;
  ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return socket;
}

int dial(std::uint16_t port) {
  if (port == 0) return -1;
  const int socket = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_in address = loopback(port);
  if (::connect(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return without_delay(socket);
  ::close(socket);
  return -1;
}

bool read_more(int socket, std::string& bytes, std::size_t count) {
  bytes.resize(bytes.size() + count);
  return count == 0 || ::recv(socket, &bytes[bytes.size() - count], count, MSG_WAITALL) == static_cast<ssize_t>(count);
}

/// A WebSocket frame, or the HTTP head that comes before them.
struct Piece {
  std::string bytes;
  std::optional<std::string> text;
};

std::optional<Piece> read_http_head(int socket) {
  Piece head;
  while (!head.bytes.ends_with("\r\n\r\n")) {
    if (!read_more(socket, head.bytes, 1)) return std::nullopt;
  }
  return head;
}

// RFC 6455, section 5.2.
std::optional<Piece> read_frame(int socket) {
  constexpr unsigned whole_text_message = 0x81;
  std::string bytes;
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(bytes[i]); };
  if (!read_more(socket, bytes, 2)) return std::nullopt;
  std::size_t length = byte(1) & 0x7FU;
  const std::size_t length_bytes = length == 126 ? 2 : length == 127 ? 8 : 0;
  const std::size_t mask_bytes = (byte(1) & 0x80U) != 0 ? 4 : 0;
  if (!read_more(socket, bytes, length_bytes + mask_bytes)) return std::nullopt;
  if (length_bytes != 0) length = 0;
  for (std::size_t i = 0; i < length_bytes; ++i) length = (length << 8U) | byte(2 + i);
  const std::size_t start = bytes.size();
  if (!read_more(socket, bytes, length)) return std::nullopt;
  if (byte(0) != whole_text_message) return Piece{bytes, std::nullopt};

  std::string text = bytes.substr(start);
  for (std::size_t i = 0; mask_bytes != 0 && i < length; ++i) {
    text[i] = static_cast<char>(byte(start + i) ^ byte(start - mask_bytes + i % mask_bytes));
  }
  return Piece{bytes, text};
}

}  // namespace

Proxy::Proxy(std::uint16_t server_port)
    : listener_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)), server_port_(server_port) {
  sockaddr_in address = loopback(0);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (::bind(listener_, generic, size) != 0 || ::listen(listener_, SOMAXCONN) != 0 ||
      ::getsockname(listener_, generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "the proxy cannot listen");
  }
  port_ = ntohs(address.sin_port);
  acceptor_ = std::thread([this] { accept_clients(); });
}

Proxy::~Proxy() {
  ::shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  ::close(listener_);
  cut();
  for (Pair& pair : pairs_) {
    pair.up.join();
    pair.down.join();
    ::close(pair.client);
    ::close(pair.server);
  }
}

void Proxy::filter(Filter filter) {
  const std::lock_guard lock(mutex_);
  filter_ = std::move(filter);
}

void Proxy::cut() {
  const std::lock_guard lock(mutex_);
  for (Pair& pair : pairs_) {
    pair.cut = true;
    ::shutdown(pair.client, SHUT_RDWR);
    ::shutdown(pair.server, SHUT_RDWR);
  }
}

void Proxy::silence() {
  const std::lock_guard lock(mutex_);
  for (Pair& pair : pairs_) pair.silent = true;
}

void Proxy::accept_clients() {
  for (int client = 0; (client = ::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
    const std::lock_guard lock(mutex_);
    const int server = dial(server_port_);
    if (server < 0) {
      ::close(client);
      continue;
    }
    ++connections_;
    Pair& pair = pairs_.emplace_back();
    pair.client = without_delay(client);
    pair.server = server;
    pair.up = std::thread([this, &pair] { pump(pair, Way::up); });
    pair.down = std::thread([this, &pair] { pump(pair, Way::down); });
  }
}

void Proxy::pump(Pair& pair, Way way) {
  const int from = way == Way::up ? pair.client : pair.server;
  const int to = way == Way::up ? pair.server : pair.client;
  for (auto piece = read_http_head(from); piece; piece = read_frame(from)) {
    int copies = pair.silent ? 0 : 1;
    if (const std::lock_guard lock(mutex_); copies != 0 && piece->text && filter_) copies = filter_(way, *piece->text);
    while (copies-- > 0) ::send(to, piece->bytes.data(), piece->bytes.size(), MSG_NOSIGNAL);
  }
  if (way == Way::down && !pair.cut) ++closed_by_server_;
  if (!pair.silent) ::shutdown(to, SHUT_WR);
}

}  // namespace bida::test
