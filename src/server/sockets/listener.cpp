#include "server/sockets/listener.hpp"

#include <boost/asio/post.hpp>

#include "server/log.hpp"

namespace bida::server {
namespace {

constexpr std::chrono::milliseconds accept_pause(100);
constexpr std::chrono::minutes warning_interval(1);

}  // namespace

Listener::Listener(const Address& address, const Service& service, std::deque<Worker>& workers, std::size_t max_sockets)
    : address_(address),
      service_(service),
      workers_(workers),
      max_sockets_(max_sockets),
      acceptor_(workers[0].executor()),
      pause_(workers[0].executor()) {
  try {
    const asio::ip::tcp::endpoint endpoint(asio::ip::make_address(address.ip), address.port);
    acceptor_.open(endpoint.protocol());
    acceptor_.set_option(asio::socket_base::reuse_address(true));
    acceptor_.bind(endpoint);
    acceptor_.listen();
    address_.port = acceptor_.local_endpoint().port();
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error("cannot listen on " + address.str() + ": " + error.code().message() +
                             "; choose another address with " + std::string(service.flag));
  }
  accept();
}

void Listener::close() {
  acceptor_.close();
  pause_.cancel();
}

void Listener::accept() {
  if (!acceptor_.is_open()) return;
  if (workers_[0].shared().sockets >= max_sockets_) return wait_for_room();
  Worker& worker = workers_[next_worker_++ % workers_.size()];
  acceptor_.async_accept(worker.executor(), [this, &worker](SocketError error, Socket socket) {
    if (!acceptor_.is_open()) return;
    if (error) return wait_for_room();
    socket.set_option(asio::ip::tcp::no_delay(true), error);
    // Counted while it is on its way, or a burst could pass the limit before a busy worker sees any of it.
    ++worker.shared().sockets;
    asio::post(worker.executor(), [&worker, &service = service_, socket = std::move(socket)]() mutable {
      serve_http(worker, service, std::move(socket));
      --worker.shared().sockets;
    });
    accept();
  });
}

void Listener::wait_for_room() {
  if (const auto now = std::chrono::steady_clock::now(); now >= next_warning_) {
    log_error("no room for more connections; raise the limit on open files (ulimit -n)");
    next_warning_ = now + warning_interval;
  }
  for (Worker& worker : workers_) worker.drop_strangers();
  pause_.expires_after(accept_pause);
  pause_.async_wait([this](SocketError cancelled) {
    Shared& shared = workers_[0].shared();
    if (!cancelled && shared.sockets >= max_sockets_) shared.shares.free_a_socket();
    accept();
  });
}

}  // namespace bida::server
