#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "bus/bus.hpp"
#include "bus/nats/nats_link.hpp"
#include "bus/nats/wire.hpp"

namespace bida::bus {

/// A Bus on core NATS, with a subject for each user, so that a notice reaches only the nodes that have a use for it. A
/// thread of its own talks to NATS and reconnects for ever; meanwhile notices are dropped. A process has one at most.
class NatsBus final : public Bus {
 public:
  struct Options {
    std::vector<std::string> urls;
    std::string cluster_id;
    std::string node_id;
    /// These two are called on other threads, until the bus is destroyed.
    std::function<void(Notice)> on_notice;
    /// Is told why NATS cannot be reached, and then, with nothing, that it can.
    std::function<void(const std::optional<std::string>&)> on_trouble;
  };

  explicit NatsBus(Options options);
  NatsBus(const NatsBus&) = delete;
  NatsBus& operator=(const NatsBus&) = delete;
  /// Sends what is waiting first.
  ~NatsBus() override;

  /// Whether NATS answered when it was last tried. From any thread.
  [[nodiscard]] bool up() const { return up_; }

  void follow(const std::string& user) override { listen(Audience::holders, user, true); }
  void unfollow(const std::string& user) override { listen(Audience::holders, user, false); }
  void watch(const std::string& user) override { listen(Audience::watchers, user, true); }
  void unwatch(const std::string& user) override { listen(Audience::watchers, user, false); }
  void notify(const std::string& user) override { tell(Audience::holders, {Notice::Kind::wake, user}); }
  void tell_holders(const Notice& notice) override { tell(Audience::holders, notice); }
  void tell_watchers(const Notice& notice) override { tell(Audience::watchers, notice); }

 private:
  using Topic = std::pair<Audience, std::string>;

  struct Work {
    std::map<Topic, bool> listening;
    std::vector<std::pair<Audience, Notice>> notices;
    std::size_t text_bytes = 0;  ///< in those

    [[nodiscard]] bool empty() const { return listening.empty() && notices.empty(); }
  };

  void listen(Audience audience, const std::string& user, bool on);
  void tell(Audience audience, Notice notice);

  // On the bus's own thread.
  void run();
  void connect();
  void open_link();
  void carry_out(Work& work);
  [[nodiscard]] std::string subject(const Topic& topic) const;

  Options options_;
  NatsLink::OnMessage on_message_;
  std::optional<NatsLink> link_;
  std::set<Topic> topics_;
  bool in_trouble_ = false;
  std::atomic<bool> up_ = false;

  std::mutex mutex_;
  std::condition_variable work_came_;
  Work waiting_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace bida::bus
