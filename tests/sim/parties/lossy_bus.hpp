#pragma once

#include <map>
#include <set>

#include "bus/bus.hpp"
#include "world/world.hpp"

namespace bida::sim {

/// One engine's end of a bus that loses, delays, reorders and repeats notifications.
class LossyBus final : public bus::Bus {
 public:
  using Ends = std::vector<LossyBus*>;
  using Listener = std::function<void(const bus::Notice&)>;

  LossyBus(World& world, Ends& ends, Listener listener);
  LossyBus(const LossyBus&) = delete;
  LossyBus& operator=(const LossyBus&) = delete;
  ~LossyBus() override { std::erase(ends_, this); }

  void follow(const std::string& user) override { followed_.insert(user); }
  void unfollow(const std::string& user) override { followed_.erase(user); }
  void notify(const std::string& user) override { tell_holders({bus::Notice::Kind::wake, user}); }
  void watch(const std::string& user) override { watched_.insert(user); }
  void unwatch(const std::string& user) override { watched_.erase(user); }
  void tell_holders(const bus::Notice& notice) override { tell(&LossyBus::followed_, notice); }
  void tell_watchers(const bus::Notice& notice) override { tell(&LossyBus::watched_, notice); }

 private:
  void tell(std::set<std::string> LossyBus::*interest, bus::Notice notice);
  void arrive_at(Millis time, const bus::Notice& notice);
  void deliver();

  World& world_;
  Ends& ends_;
  std::string name_;
  Listener listener_;
  Alarm alarm_;
  std::set<std::string> followed_;
  std::set<std::string> watched_;
  std::multimap<Millis, bus::Notice> arriving_;
};

}  // namespace bida::sim
