#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace bida::bus {

/// One connection to NATS, for one thread. It does not reconnect: after a Broken, make another. Every call is bounded
/// in time.
class NatsLink {
 public:
  class Broken : public std::runtime_error {
   public:
    using std::runtime_error::runtime_error;
  };
  /// Called on a thread of the library's.
  using OnMessage = std::function<void(std::string_view payload)>;

  /// `url` is `[nats:// or tls://][USER[:PASSWORD]@]HOST[:PORT]`. `on_message` must last until stop_library().
  NatsLink(std::string_view url, const std::string& name, OnMessage& on_message);
  NatsLink(const NatsLink&) = delete;
  NatsLink& operator=(const NatsLink&) = delete;
  ~NatsLink();

  void subscribe(const std::string& subject);
  void unsubscribe(const std::string& subject);
  /// This connection's own subscriptions do not get it.
  void publish(const std::string& subject, std::string_view payload);
  /// Returns once the server has acted on all of the above.
  void flush();

  /// Waits for the library's threads to end. No link may be left.
  static void stop_library();

 private:
  struct Handles;

  OnMessage& on_message_;
  std::unique_ptr<Handles> handles_;
};

}  // namespace bida::bus
