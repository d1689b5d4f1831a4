#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/source.hpp"
#include "model/touches.hpp"
#include "store/postgres/connection.hpp"

namespace bida::store::postgres {

/// What a store's views have in common.
struct Common {
  std::string hash_key;
  /// The rest of the range that this node has reserved.
  std::uint64_t last_number = 0;
  std::uint64_t numbers_left = 0;
};

/// Reads the database and remembers what it has read, so it is for as long as that cannot change: a Snapshot or a
/// Transaction. It fetches along with a row those that are usually asked for next.
class View : public model::Source {
 public:
  View(Connection& connection, Common& common) : connection_(connection), common_(common) {}

  /// Two round trips, or three if request ids or blocks must be looked up.
  void prefetch(const model::Touches& touches) override;
  model::User user(std::string_view id) override;
  std::vector<std::pair<std::string, model::User>> users(std::string_view after, std::size_t limit) override;
  std::vector<model::Event> events(std::string_view user, std::uint64_t after_pos, std::size_t limit) override;
  std::string_view body(model::BodyId id) override;
  std::optional<model::Verdict> verdict(std::string_view user, std::string_view id) override;
  std::optional<model::Chat> chat(const model::ChatKey& key) override;
  model::GroupProfile profile(const model::ChatKey& key) override;
  std::optional<model::Member> member(const model::ChatKey& key, std::string_view user) override;
  std::vector<model::Member> members(const model::ChatKey& key) override;
  std::vector<model::Message> messages(std::uint64_t chat_number, std::uint64_t first_seq,
                                       std::uint64_t last_seq) override;
  std::vector<model::ChatKey> recent_chats(std::string_view user, std::uint64_t before_pos, std::size_t limit) override;
  std::vector<model::ChatKey> linked_chats(std::string_view user, std::string_view prefix, std::size_t limit) override;
  bool blocks(std::string_view blocker, std::string_view user) override;
  std::vector<std::string> blocked_users(std::string_view blocker) override;
  std::optional<model::Deletion> deletion() override;
  std::uint64_t next_number() override;
  std::string_view hash_key() override { return common_.hash_key; }

  /// Takes in the users, events and bodies of a commit, as if it had read them.
  void absorb_inboxes(model::Changes changes);
  /// Whether it has that user, and those of these events that exist, without asking the database.
  [[nodiscard]] bool holds_inbox(const std::string& user, std::uint64_t after_pos, std::uint64_t count) const;

 protected:
  using Names = std::set<std::string>;
  using Pairs = std::vector<model::Changes::Pair>;

  struct KnownChat {
    std::optional<model::Chat> record;
    std::map<std::string, std::optional<model::Member>, std::less<>> members;
    std::uint64_t members_found = 0;
    std::uint64_t members_missed = 0;

    [[nodiscard]] bool has_all_members() const { return !record || members_found == record->member_count; }
  };

  /// Where every statement goes.
  virtual Connection& database() { return connection_; }

  // These queue a statement whose rows are known after the next wait(). They are in view_fetch.cpp.
  virtual void fetch_users(const Names& ids);
  /// With up to `max_members` members of each, as long as a bound for all of them lasts. Each chat comes once.
  virtual void fetch_chats(const std::vector<model::Touches::OfChat>& chats);
  void fetch_members(const Pairs& chats_and_users);
  void fetch_messages(const std::vector<model::Touches::OfMessage>& messages);
  void fetch_events(const std::vector<model::Touches::OfInbox>& inboxes);
  void fetch_verdicts(const Pairs& users_and_ids);
  void fetch_blocks(const Pairs& blockers_and_users);

  Connection& connection_;
  std::unordered_map<std::string, model::User> users_;
  std::unordered_map<model::ChatKey, KnownChat> chats_;

 private:
  /// A direct chat's members come with it.
  static constexpr std::uint64_t members_with_a_chat = 2;

  /// False if the user's record shows that they have never used it.
  static bool may_have_used(const model::User& user, std::string_view id) {
    return id <= user.highest_id || !protocol::is_uuid_v7(id);
  }

  void prefetch_chats(const model::Touches& touches);
  void prefetch_users(const model::Touches& touches);
  void prefetch_lookups(const model::Touches& touches);
  void prefetch_listed(const std::string& user, const std::vector<model::ChatKey>& keys);
  void fetch_all_members(const model::ChatKey& key);
  void fetch_chat_lists(const std::vector<std::string>& users);
  void fetch_small_profiles(const std::vector<model::ChatKey>& keys);
  void fetch_bodies(model::BodyId needed);
  void take_member(Row& row);
  void take_profile(Row& row);
  model::Event take_event(Row& row);
  model::Message take_message(Row& row);
  KnownChat& known_chat(const model::ChatKey& key);

  Common& common_;
  std::unordered_map<std::string, std::vector<model::Event>> events_;  ///< one run for each user
  std::unordered_map<model::BodyId, std::string> bodies_;
  std::unordered_map<model::ChatKey, model::GroupProfile> profiles_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, model::Message> messages_;
  std::map<model::Changes::Pair, std::optional<model::Verdict>> verdicts_;
  std::map<model::Changes::Pair, bool> blocks_;
  std::map<std::string, std::vector<std::string>, std::less<>> block_lists_;
  std::map<std::string, std::vector<model::ChatKey>, std::less<>> chat_lists_;  ///< by user; only whole ones
  /// The last answer of recent_chats(). Once its first chat is asked for, all are read as a chat list shows them.
  std::string listed_user_;
  std::vector<model::ChatKey> listed_chats_;
  /// Named by rows that were read, and fetched together once one of their kind is missed.
  std::deque<model::BodyId> likely_bodies_;
  Names likely_users_;
};

/// `number` within the range of a `bigint`, with room to add to it.
inline std::uint64_t clamped(std::uint64_t number) {
  return std::min<std::uint64_t>(number, INT64_MAX / 2);
}

}  // namespace bida::store::postgres
