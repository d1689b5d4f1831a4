#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace bida::test {

/// Stands between WebSocket clients and a server on loopback, and loses, doubles or cuts what a test tells it to.
class Proxy {
 public:
  enum class Way { up, down };
  /// How many copies of a text message to pass on. It runs on the proxy's threads, one call at a time.
  using Filter = std::function<int(Way way, std::string_view text)>;

  explicit Proxy(std::uint16_t server_port);
  Proxy(const Proxy&) = delete;
  Proxy& operator=(const Proxy&) = delete;
  ~Proxy();

  std::string url() const { return "ws://127.0.0.1:" + std::to_string(port_); }
  /// Where new connections go; with 0 they are closed at once.
  void route_to(std::uint16_t server_port) { server_port_ = server_port; }
  void filter(Filter filter);
  /// Closes the open connections.
  void cut();
  /// From now on the open connections carry nothing, not even the news that one side has closed.
  void silence();

  /// How many connections have reached the server, and how many of them the server has closed.
  int connections() const { return connections_; }
  int closed_by_server() const { return closed_by_server_; }

 private:
  struct Pair {
    int client = -1;
    int server = -1;
    std::atomic<bool> silent = false;
    std::atomic<bool> cut = false;
    std::thread up;
    std::thread down;
  };

  void accept_clients();
  void pump(Pair& pair, Way way);

  int listener_ = -1;
  std::uint16_t port_ = 0;
  std::atomic<std::uint16_t> server_port_;
  std::atomic<int> connections_ = 0;
  std::atomic<int> closed_by_server_ = 0;
  std::mutex mutex_;
  Filter filter_;
  std::list<Pair> pairs_;
  std::thread acceptor_;
};

}  // namespace bida::test
