#pragma once

#include <string>

namespace bida::bus {

/// Carries "look now" between engines that share a store. It may lose, repeat or delay any of them: that costs time,
/// since each engine also looks at its users by itself every few seconds. A single server needs no bus.
class Bus {
 public:
  virtual ~Bus() = default;

  /// From follow() until unfollow(), other engines' notices about `user` reach this one's Engine::look_at().
  virtual void follow(const std::string& user) = 0;
  virtual void unfollow(const std::string& user) = 0;
  /// Something about `user` has been committed.
  virtual void notify(const std::string& user) = 0;
};

}  // namespace bida::bus
