#include "bench/link.hpp"

#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>

#include <array>
#include <memory>

#include "files/file.hpp"
#include "protocol/limits.hpp"

namespace bida::bench {
namespace {

constexpr std::size_t read_buffer_bytes = 256 * protocol::kib;
constexpr std::size_t links_per_turn = 256;

files::Descriptor connect_to(const Endpoint& endpoint) {
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(endpoint.host.c_str(), endpoint.port.c_str(), &wanted, &found); error != 0) {
    throw std::runtime_error("cannot find " + endpoint.host + ": " + gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> addresses(found, freeaddrinfo);
  const std::string failure = "cannot connect to " + endpoint.host + ":" + endpoint.port;
  for (;; found = found->ai_next) {
    files::Descriptor socket(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), failure);
    if (::connect(socket.get(), found->ai_addr, found->ai_addrlen) == 0) return socket;
    if (found->ai_next == nullptr) files::throw_errno(failure);
  }
}

}  // namespace

Loop::Loop() : epoll_(epoll_create1(EPOLL_CLOEXEC), "epoll_create1"), buffer_(read_buffer_bytes) {
  files::raise_open_file_limit();
}

void Loop::turn(std::chrono::milliseconds patience) {
  flush_links();
  std::array<epoll_event, links_per_turn> events;
  const int wait_ms = with_output_.empty() ? static_cast<int>(patience.count()) : 0;
  const int count = epoll_wait(epoll_.get(), events.data(), events.size(), wait_ms);
  for (int i = 0; i < count; ++i) {
    static_cast<Link*>(events.at(static_cast<std::size_t>(i)).data.ptr)->read();
    flush_links();
  }
}

void Loop::flush_links() {
  std::erase_if(with_output_, [](Link* link) {
    link->write();
    link->listed_ = !link->output_.empty();
    return !link->listed_;
  });
}

Link::Link(Loop& loop, const Endpoint& endpoint) : loop_(loop), socket_(connect_to(endpoint)) {
  const int on = 1;
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  epoll_event interest{.events = EPOLLIN, .data = {.ptr = this}};
  if (epoll_ctl(loop_.epoll_.get(), EPOLL_CTL_ADD, socket_.get(), &interest) != 0) files::throw_errno("epoll_ctl");
}

Link::~Link() {
  std::erase(loop_.with_output_, this);
}

void Link::want_output() {
  if (!listed_) loop_.with_output_.push_back(this);
  listed_ = true;
}

void Link::read() {
  const ssize_t count = recv(socket_.get(), loop_.buffer_.data(), loop_.buffer_.size(), MSG_DONTWAIT);
  if (count == 0) throw std::runtime_error("the server closed a connection");
  if (count < 0 && errno == EAGAIN) return;
  if (count < 0) files::throw_errno("a connection was lost");
  const std::string_view bytes(loop_.buffer_.data(), static_cast<std::size_t>(count));
  if (input_.empty()) {
    input_ = bytes.substr(handle_input(bytes));
  } else {
    input_ += bytes;
    input_.erase(0, handle_input(input_));
  }
}

void Link::write() {
  fill_output(output_);
  if (output_.empty()) return;
  const ssize_t count = send(socket_.get(), output_.data(), output_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count < 0 && errno != EAGAIN) files::throw_errno("a connection was lost");
  if (count > 0) output_.erase(0, static_cast<std::size_t>(count));
}

}  // namespace bida::bench
