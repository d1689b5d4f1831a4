#pragma once

#include <deque>

#include "server/address.hpp"
#include "server/sockets/http_peer.hpp"

namespace bida::server {

/// Accepts sockets and deals them out to the workers in turn. It runs on the first worker's thread.
class Listener {
 public:
  /// Throws one clear line if it cannot listen there.
  Listener(const Address& address, const Service& service, std::deque<Worker>& workers, std::size_t max_sockets);

  /// With the port that it got.
  [[nodiscard]] const Address& address() const { return address_; }
  void close();

 private:
  void accept();
  void wait_for_room();

  Address address_;
  const Service& service_;
  std::deque<Worker>& workers_;
  std::size_t max_sockets_;
  std::size_t next_worker_ = 0;
  asio::basic_socket_acceptor<asio::ip::tcp, Executor> acceptor_;
  Timer pause_;
  model::Instant next_warning_;
};

}  // namespace bida::server
