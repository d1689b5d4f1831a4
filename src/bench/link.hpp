#pragma once

// The generator's sockets. It has one core, and must outrun a server that has another, so it uses epoll directly.

#include <sys/socket.h>

#include <chrono>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "files/descriptor.hpp"

namespace bida::bench {

using Clock = std::chrono::steady_clock;

struct Endpoint {
  std::string host;
  std::string port;
  std::string url;  ///< as the user gave it
};

class Link;

class Loop {
 public:
  Loop();
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  /// Writes what links have to say, and handles the input that arrives within `patience`.
  void turn(std::chrono::milliseconds patience);
  /// The same, for a schedule that is finer than milliseconds.
  void turn_until(Clock::time_point deadline);

 private:
  friend class Link;
  struct Address {
    sockaddr_storage bytes{};
    socklen_t size = 0;
  };

  /// Only the first connection to an endpoint is waited for, to learn which of its addresses answers.
  files::Descriptor connect_to(const Endpoint& endpoint);
  void flush_links();

  files::Descriptor epoll_;
  std::map<std::string, Address> addresses_;  ///< by host and port
  std::vector<Link*> with_output_;
  std::vector<char> buffer_;
};

/// One TCP connection. It may not be destroyed from within a turn of its loop.
class Link {
 public:
  Link(Loop& loop, const Endpoint& endpoint);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  virtual ~Link();

 protected:
  /// Gives the number of bytes used. The rest come again, with more after them.
  virtual std::size_t handle_input(std::string_view bytes) = 0;
  /// Appends what is to be written, once for each run of want_output().
  virtual void fill_output(std::string& out) = 0;
  /// Throws: a run that loses a connection measures nothing. If an override returns, the link stays silent.
  virtual void handle_loss(const std::string& cause);
  void want_output();

 private:
  friend class Loop;
  void read();
  void write();
  void lose(const std::string& cause);
  void set_interest(int operation);

  Loop& loop_;
  files::Descriptor socket_;
  bool listed_ = false;
  bool blocked_ = false;  ///< waits for room in the socket
  bool lost_ = false;
  std::string input_;
  std::string output_;
};

}  // namespace bida::bench
