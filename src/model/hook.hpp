#pragma once

// Webhooks that wait to be sent, as stores keep them.

#include <compare>
#include <cstdint>
#include <string>

#include "model/records.hpp"

namespace bida::model {

/// Stores keep these numbers: add at the end.
enum class HookType : std::uint8_t { created, edited, recalled, members, unread, user_deleted };
inline constexpr HookType last_hook_type = HookType::user_deleted;

class HookTypes {
 public:
  void add(HookType type) { bits_ |= bit(type); }
  [[nodiscard]] bool has(HookType type) const { return (bits_ & bit(type)) != 0; }
  [[nodiscard]] bool any() const { return bits_ != 0; }

 private:
  static unsigned bit(HookType type) { return 1U << static_cast<unsigned>(type); }

  unsigned bits_ = 0;
};

/// Stores keep these numbers: add at the end.
enum class HookQueue : std::uint8_t {
  fresh,      ///< to be sent; each chat's are in the order of their commits
  reminders,  ///< messages that are to be looked at again, for who has not read them
  retries,    ///< set aside, because the receiver kept refusing them
  postponed,  ///< reminders of a sender who already has a large share of the waiting webhooks
};

/// Where a hook stands.
struct HookKey {
  HookQueue queue = HookQueue::fresh;
  std::uint64_t time_ms = 0;  ///< a reminder's `at`, a retry's next attempt, else 0
  std::uint64_t number = 0;   ///< given by the commit that adds it

  auto operator<=>(const HookKey&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 misreads <=>
};

/// It names content and holds none, so what erases a body erases it here too.
struct Hook {
  HookKey key;
  HookType type = HookType::created;
  std::uint64_t at = 0;
  ChatKey chat;  ///< empty if it is about a user alone
  std::uint64_t chat_number = 0;
  std::uint64_t seq = 0;
  std::string user;    ///< who acted; in an `unread` that is no reminder any more, who has not read
  std::string fields;  ///< JSON fields, besides those in `body`
  BodyId body = 0;
  std::uint64_t refusals = 0;
};

}  // namespace bida::model
