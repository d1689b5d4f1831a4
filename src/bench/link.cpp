#include "bench/link.hpp"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/epoll.h>

#include <array>
#include <cstring>
#include <memory>

#include "files/file.hpp"
#include "protocol/limits.hpp"

namespace bida::bench {
namespace {

constexpr std::size_t read_buffer_bytes = 256 * protocol::kib;
constexpr std::size_t links_per_turn = 256;

std::string cause_of_loss() {
  return "a connection was lost: " + std::generic_category().message(errno);
}

}  // namespace

Loop::Loop() : epoll_(epoll_create1(EPOLL_CLOEXEC), "epoll_create1"), buffer_(read_buffer_bytes) {
  files::raise_open_file_limit();
}

files::Descriptor Loop::connect_to(const Endpoint& endpoint) {
  const std::string name = endpoint.host + ":" + endpoint.port;
  const std::string failure = "cannot connect to " + name;
  Address& known = addresses_[name];
  if (known.size != 0) {
    files::Descriptor socket(::socket(known.bytes.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), failure);
    const int result = ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&known.bytes), known.size);
    if (result != 0 && errno != EINPROGRESS) files::throw_errno(failure);
    return socket;
  }
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(endpoint.host.c_str(), endpoint.port.c_str(), &wanted, &found); error != 0) {
    throw std::runtime_error("cannot find " + endpoint.host + ": " + gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> addresses(found, freeaddrinfo);
  for (;; found = found->ai_next) {
    files::Descriptor socket(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), failure);
    if (::connect(socket.get(), found->ai_addr, found->ai_addrlen) == 0) {
      std::memcpy(&known.bytes, found->ai_addr, found->ai_addrlen);
      known.size = found->ai_addrlen;
      return socket;
    }
    if (found->ai_next == nullptr) files::throw_errno(failure);
  }
}

void Loop::turn(std::chrono::milliseconds patience) {
  flush_links();
  std::array<epoll_event, links_per_turn> events;
  const int count = epoll_wait(epoll_.get(), events.data(), events.size(), static_cast<int>(patience.count()));
  for (int i = 0; i < count; ++i) {
    const epoll_event& event = events.at(static_cast<std::size_t>(i));
    auto* link = static_cast<Link*>(event.data.ptr);
    if (event.events != EPOLLOUT) link->read();
    if ((event.events & EPOLLOUT) != 0) link->write();
    flush_links();
  }
}

void Loop::turn_until(Clock::time_point deadline) {
  flush_links();
  const std::chrono::nanoseconds left = deadline - Clock::now();
  if (left.count() > 0) {
    const timespec patience{left / std::chrono::seconds(1), (left % std::chrono::seconds(1)).count()};
    pollfd events{.fd = epoll_.get(), .events = POLLIN};
    if (ppoll(&events, 1, &patience, nullptr) == 0) return;
  }
  turn({});
}

void Loop::flush_links() {
  for (Link* link : with_output_) {
    link->write();
    link->listed_ = false;
  }
  with_output_.clear();
}

Link::Link(Loop& loop, const Endpoint& endpoint) : loop_(loop), socket_(loop.connect_to(endpoint)) {
  const int on = 1;
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  // An orderly close holds its port for a minute, and a run that keeps reconnecting would use up the ports.
  const linger reset_on_close{.l_onoff = 1, .l_linger = 0};
  setsockopt(socket_.get(), SOL_SOCKET, SO_LINGER, &reset_on_close, sizeof reset_on_close);
  set_interest(EPOLL_CTL_ADD);
}

Link::~Link() {
  std::erase(loop_.with_output_, this);
}

void Link::set_interest(int operation) {
  epoll_event interest{.events = blocked_ ? EPOLLIN | EPOLLOUT : EPOLLIN, .data = {.ptr = this}};
  if (epoll_ctl(loop_.epoll_.get(), operation, socket_.get(), &interest) != 0) files::throw_errno("epoll_ctl");
}

void Link::handle_loss(const std::string& cause) {
  throw std::runtime_error(cause);
}

void Link::lose(const std::string& cause) {
  lost_ = true;
  set_interest(EPOLL_CTL_DEL);
  handle_loss(cause);
}

void Link::want_output() {
  if (listed_ || blocked_) return;
  loop_.with_output_.push_back(this);
  listed_ = true;
}

void Link::read() {
  if (lost_) return;
  const ssize_t count = recv(socket_.get(), loop_.buffer_.data(), loop_.buffer_.size(), MSG_DONTWAIT);
  if (count == 0) return lose("the server closed a connection");
  if (count < 0 && errno == EAGAIN) return;
  if (count < 0) return lose(cause_of_loss());
  const std::string_view bytes(loop_.buffer_.data(), static_cast<std::size_t>(count));
  if (input_.empty()) {
    input_ = bytes.substr(handle_input(bytes));
  } else {
    input_ += bytes;
    input_.erase(0, handle_input(input_));
  }
}

void Link::write() {
  if (lost_) return;
  fill_output(output_);
  if (output_.empty()) return;
  const ssize_t count = send(socket_.get(), output_.data(), output_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count < 0 && errno != EAGAIN) return lose(cause_of_loss());
  if (count > 0) output_.erase(0, static_cast<std::size_t>(count));
  const bool blocked = !output_.empty();
  if (blocked == blocked_) return;
  blocked_ = blocked;
  set_interest(EPOLL_CTL_MOD);
}

}  // namespace bida::bench
