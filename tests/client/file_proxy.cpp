#include "client/file_proxy.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <system_error>
#include <utility>

namespace bida::test {
namespace {

sockaddr_in loopback_address(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/// Up to the blank line, or as far as the connection goes.
std::string receive_head(int socket) {
  std::string head;
  for (char byte = 0; !head.ends_with("\r\n\r\n") && ::recv(socket, &byte, 1, 0) == 1;) head += byte;
  return head;
}

void send_bytes(int socket, std::string_view bytes) {
  ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

}  // namespace

FileProxy::FileProxy(std::uint16_t websocket_port, std::uint16_t http_port)
    : listener_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)),
      websocket_port_(websocket_port),
      http_port_(http_port) {
  sockaddr_in address = loopback_address(0);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (::bind(listener_, generic, size) != 0 || ::listen(listener_, SOMAXCONN) != 0 ||
      ::getsockname(listener_, generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "the proxy cannot listen");
  }
  port_ = ntohs(address.sin_port);
  acceptor_ = std::thread([this] {
    for (int client = 0; (client = ::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      const std::lock_guard lock(mutex_);
      Link& link =
          links_.emplace_back(Link{.client = client, .server = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)});
      link.thread = std::thread([this, &link] { serve(link); });
    }
  });
}

FileProxy::~FileProxy() {
  ::shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  ::close(listener_);
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  cut();
  for (Link& link : links_) {
    link.thread.join();
    ::close(link.client);
    ::close(link.server);
  }
}

void FileProxy::plan(const std::string& method, Plan plan, int count) {
  const std::lock_guard lock(mutex_);
  planned_method_ = method;
  plan_ = std::move(plan);
  planned_count_ = count;
}

void FileProxy::cut() {
  const std::lock_guard lock(mutex_);
  for (const Link& link : links_) {
    if (!link.is_http && !is_closing_) continue;
    ::shutdown(link.client, SHUT_RDWR);
    ::shutdown(link.server, SHUT_RDWR);
  }
}

std::vector<std::string> FileProxy::requests(const std::string& method) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> found = heads_;
  std::erase_if(found, [&](const std::string& head) { return !head.starts_with(method + " /v1/files"); });
  return found;
}

void FileProxy::serve(Link& link) {
  const std::string head = receive_head(link.client);
  Plan own;
  bool is_connected = false;
  {
    const std::lock_guard lock(mutex_);
    link.is_http = !head.starts_with("GET /v1/ws");
    heads_.push_back(head);
    if (planned_count_ > 0 && head.starts_with(planned_method_ + " /v1/files")) {
      own = plan_;
      --planned_count_;
    }
    const sockaddr_in address = loopback_address(link.is_http ? http_port_.load() : websocket_port_);
    is_connected = !is_closing_ && own.answer.empty() && address.sin_port != 0 &&
                   ::connect(link.server, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  }
  if (!is_connected) {
    send_bytes(link.client, own.answer);
    ::shutdown(link.client, SHUT_WR);
    return;
  }
  send_bytes(link.server, head);
  const std::jthread up([&] { pump(link.client, link.server, own.up); });
  send_bytes(link.client, receive_head(link.server));
  pump(link.server, link.client, own.down);
}

void FileProxy::pump(int from, int to, Body body) {
  std::string buffer(std::size_t{64} * 1024, '\0');
  bool has_stalled = false;
  for (ssize_t count = 0; (count = ::recv(from, buffer.data(), buffer.size(), 0)) > 0;) {
    if (std::exchange(body.is_altered, false)) buffer[0] = static_cast<char>(~buffer[0]);
    const std::size_t passed = std::min(static_cast<std::size_t>(count), body.passed_bytes);
    send_bytes(to, std::string_view(buffer).substr(0, passed));
    body.passed_bytes -= passed;
    if (passed < static_cast<std::size_t>(count) && !std::exchange(has_stalled, true)) ++stalls_;
  }
  if (!has_stalled) ::shutdown(to, SHUT_WR);
}

}  // namespace bida::test
