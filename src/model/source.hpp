#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/records.hpp"
#include "model/touches.hpp"

namespace bida::model {

/// The reading side of a store. It shows whole, durable commits and nothing else. One thread calls it at a time, and
/// any call may throw store::Failure.
class Source {
 public:
  /// Sees an event, which is valid during the call, and says whether to go on. Of the Source it may call only body().
  using EventVisitor = std::function<bool(const Event&)>;

  virtual ~Source() = default;

  /// Says what is about to be read. It changes no answer.
  virtual void prefetch(const Touches& /*touches*/) {}

  virtual User user(std::string_view id) = 0;
  /// Known users with ids above `after`, ascending.
  virtual std::vector<std::pair<std::string, User>> users(std::string_view after, std::size_t limit) = 0;
  /// Events above `after_pos`, which is at or above the user's floor, ascending.
  virtual std::vector<Event> events(std::string_view user, std::uint64_t after_pos, std::size_t limit) = 0;
  /// The same events one by one, which a store can give with less work.
  virtual void each_event(std::string_view user, std::uint64_t after_pos, std::size_t limit,
                          const EventVisitor& visit) {
    for (const Event& event : events(user, after_pos, limit)) {
      if (!visit(event)) return;
    }
  }
  /// Valid until the next call.
  virtual std::string_view body(BodyId id) = 0;
  virtual std::optional<Verdict> verdict(std::string_view user, std::string_view id) = 0;

  virtual std::optional<Chat> chat(const ChatKey& key) = 0;
  virtual GroupProfile profile(const ChatKey& key) = 0;
  virtual std::optional<Member> member(const ChatKey& key, std::string_view user) = 0;
  virtual std::vector<Member> members(const ChatKey& key) = 0;
  /// The messages from `first_seq` to `last_seq`, ascending.
  virtual std::vector<Message> messages(std::uint64_t chat_number, std::uint64_t first_seq, std::uint64_t last_seq) = 0;

  /// The user's chats whose Member::last_pos is above 0 and below `before_pos`, highest first.
  virtual std::vector<ChatKey> recent_chats(std::string_view user, std::uint64_t before_pos, std::size_t limit) = 0;
  /// Chats that the user was ever in or wrote to, whose keys start with `prefix`, ascending.
  virtual std::vector<ChatKey> linked_chats(std::string_view user, std::string_view prefix, std::size_t limit) = 0;
  virtual bool blocks(std::string_view blocker, std::string_view user) = 0;
  /// Ascending.
  virtual std::vector<std::string> blocked_users(std::string_view blocker) = 0;
  /// One of the deletions under way.
  virtual std::optional<Deletion> deletion() = 0;

  /// A number for a body or a chat: above 0, above the last one given, and unlike any that is stored.
  virtual std::uint64_t next_number() = 0;
  /// The random key under which this store's request hashes are made.
  virtual std::string_view hash_key() = 0;
};

}  // namespace bida::model
