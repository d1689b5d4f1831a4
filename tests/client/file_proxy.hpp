#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace bida::test {

/// Stands between a client and a server on loopback, and does to each HTTP request what a test has planned for it.
/// It passes WebSockets on to a port of their own, which can be that of a Proxy.
class FileProxy {
 public:
  /// What happens to the bytes that follow a request's head, or an answer's.
  struct Body {
    std::size_t passed_bytes = SIZE_MAX;  ///< The rest are lost, and the connection stays open.
    bool is_altered = false;              ///< The first byte is changed.
  };
  struct Plan {
    Body up{};
    Body down{};
    std::string answer{};  ///< If there is one, the server is not asked.
  };

  FileProxy(std::uint16_t websocket_port, std::uint16_t http_port);
  FileProxy(const FileProxy&) = delete;
  FileProxy& operator=(const FileProxy&) = delete;
  ~FileProxy();

  std::string url() const { return "ws://127.0.0.1:" + std::to_string(port_); }
  /// Where new HTTP requests go; with 0 they are closed at once.
  void route_to(std::uint16_t http_port) { http_port_ = http_port; }
  /// Applies the plan to the next `count` requests with that method. It replaces the one before.
  void plan(const std::string& method, Plan plan, int count = 1);
  /// Closes the open HTTP connections.
  void cut();

  /// The heads of the requests with that method so far.
  std::vector<std::string> requests(const std::string& method) const;
  /// How many bodies have begun to lose bytes.
  int stalls() const { return stalls_; }

 private:
  struct Link {
    int client = -1;
    int server = -1;
    bool is_http = false;
    std::thread thread{};
  };

  void serve(Link& link);
  void pump(int from, int to, Body body);

  int listener_ = -1;
  std::uint16_t port_ = 0;
  std::uint16_t websocket_port_;
  std::atomic<std::uint16_t> http_port_;
  std::atomic<int> stalls_ = 0;
  mutable std::mutex mutex_;
  bool is_closing_ = false;
  std::string planned_method_;
  Plan plan_;
  int planned_count_ = 0;
  std::vector<std::string> heads_;
  std::list<Link> links_;
  std::thread acceptor_;
};

}  // namespace bida::test
