#pragma once

#include "chat/chats/tables.hpp"
#include "chat/inbox/tables.hpp"

namespace bida::chat {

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

/// The owner of that queue's rows.
inline std::string owner_of(HookQueue queue) {
  return store::ordered(static_cast<std::uint64_t>(queue));
}

/// Where a hook stands.
struct HookKey {
  HookQueue queue = HookQueue::fresh;
  std::uint64_t time_ms = 0;  ///< a reminder's `at`, a retry's next attempt, else 0
  std::uint64_t number = 0;   ///< given by the commit that adds it
};

/// A webhook that waits. It names content and holds none, so what erases a body erases it here too.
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

  static constexpr store::Table table{.name = "webhooks",
                                      .code = 'q',
                                      .holds = "any webhooks that wait there",
                                      .kind = store::Table::Kind::queue,
                                      .owner = {"queue", store::Column::Type::number},
                                      .untagged_fields = 9,
                                      .is_numbered = true};
  static void describe(auto& io, auto& hook) {
    io.key("time", hook.key.time_ms);
    io.key("number", hook.key.number);
    io.field(1, "type", hook.type, store::NumberedValue<HookType::created, last_hook_type>());
    io.field(2, "at", hook.at);
    io.field(3, "chat", hook.chat);
    io.field(4, "chat_number", hook.chat_number);
    io.field(5, "seq", hook.seq);
    io.field(6, "user_id", hook.user);
    io.field(7, "fields", hook.fields);
    io.field(8, "body", hook.body);
    io.field(9, "refusals", hook.refusals);
  }
};

}  // namespace bida::chat
