#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>

#include "bench/link.hpp"

namespace bida::bench {

/// Is told what happens to users, who are numbered from 0.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void on_ready(std::size_t /*user*/) {}
  /// The user's oldest unanswered send is stored.
  virtual void on_confirmed(std::size_t /*user*/) {}
  virtual void on_received(std::size_t /*user*/, std::string_view /*text*/) {}
};

/// One user's side of a server's protocol. It acknowledges what it receives.
class Wire {
 public:
  virtual ~Wire() = default;
  /// Sends to the user's chat. `text` needs no escaping.
  virtual void send(std::string_view text) = 0;
  virtual void keep_alive() {}
};

using WireFactory = std::function<std::unique_ptr<Wire>(Loop& loop, std::size_t user, Observer& observer)>;

}  // namespace bida::bench
