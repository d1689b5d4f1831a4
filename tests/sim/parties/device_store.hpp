#pragma once

#include <map>

#include "client/core/store.hpp"
#include "world/world.hpp"

namespace bida::sim {

struct DeviceContents {
  struct Queued {
    std::string chat;
    std::uint64_t seq = 0;
    std::string json;
    client::Doubt doubt = client::Doubt::none;
  };
  using MessageKey = std::pair<std::string, std::uint64_t>;

  client::Meta meta;
  std::map<std::uint64_t, client::OutboxEntry> outbox;
  std::map<std::string, client::ChatRecord> chats;
  std::map<MessageKey, std::string> messages;
  std::map<MessageKey, std::uint64_t> answered_revs;
  std::map<MessageKey, std::uint64_t> early_recalls;
  std::map<std::string, Error> refusals;
  std::map<std::pair<std::string, std::string>, Member> members;
  std::map<std::string, bool> blocks;
  std::map<std::string, Profile> profiles;
  std::map<std::uint64_t, Queued> queue;
};

/// What one transaction did that bears on the promise.
struct Saved {
  std::vector<client::OutboxEntry> added;
  std::vector<client::OutboxEntry> settled;  ///< as they left the pending state; still `pending` if they were erased
  std::vector<client::OutboxEntry> rewritten;
  std::vector<client::OutboxEntry> erased;
  std::vector<std::string> enqueued;  ///< `message` events for the handler
  bool reset_enqueued = false;
  bool view_dropped = false;
  bool wiped = false;
};

/// A device's state file, in memory. Any statement may fail, and the device may crash on either side of a commit.
class DeviceStore final : public client::Store {
 public:
  using Text = std::string_view;

  DeviceStore(World& world, std::function<void(const Saved&)> on_saved)
      : world_(world), on_saved_(std::move(on_saved)) {}

  [[nodiscard]] const DeviceContents& contents() const { return held_; }
  void fill_until(Millis time) { full_until_ = time; }

  void begin() override;
  void commit() override;
  void rollback() noexcept override;
  void purge() override { read(); }
  void erase_everything() override;

  client::Meta meta() override { return read().meta; }
  void put_meta(const client::Meta& meta) override;

  client::OutboxTotals outbox_totals() override;
  std::optional<client::OutboxEntry> request(Text id) override;
  void add_request(const client::OutboxEntry& entry) override;
  void update_request(const client::OutboxEntry& entry) override;
  void rewrite_request(std::uint64_t order, Text frame) override;
  void erase_request(std::uint64_t order) override;
  std::size_t erase_sent_requests(std::uint64_t through_order) override;
  std::vector<client::OutboxEntry> pending_requests(std::uint64_t after_order, std::size_t limit,
                                                    std::size_t limit_bytes) override;
  std::vector<client::OutboxEntry> failed_requests(std::size_t limit) override;
  std::optional<client::OutboxEntry> first_edit(Text chat, std::uint64_t seq) override;
  std::map<std::string, std::uint64_t> pending_clears() override;

  // A simulated device uploads nothing.
  std::vector<client::OutboxEntry> requests_with_files() override { return {}; }
  void put_request_files(std::uint64_t /*order*/, const std::vector<client::OutboxFile>& /*files*/) override {
    unused();
  }
  std::vector<std::string> past_uploads(Text /*key*/) override { unused(); }
  void put_past_uploads(Text /*key*/, const std::vector<std::string>& /*uploads*/) override { unused(); }

  std::optional<Error> refusal(Text id) override;
  void put_refusal(Text id, const Error& error) override { put(held_.refusals, std::string(id), error); }
  void erase_refusal(Text id) override { erase(held_.refusals, std::string(id)); }

  std::optional<client::ChatRecord> chat(Text chat) override;
  std::vector<std::string> stale_chats(std::size_t limit) override;
  std::vector<client::ChatRecord> least_used_chats(std::size_t limit) override;
  void put_chat(const client::ChatRecord& record) override { put(held_.chats, record.chat, record); }
  void erase_chat(Text chat) override;
  void erase_all_chats() override;

  std::optional<std::string> message(Text chat, std::uint64_t seq) override;
  std::vector<std::string> messages(Text chat, const Range& range) override;
  std::uint64_t oldest_seq(Text chat) override;
  bool put_message(Text chat, std::uint64_t seq, Text json) override;
  void erase_oldest_messages(Text chat, std::uint64_t count) override;

  std::uint64_t answered_rev(Text chat, std::uint64_t seq) override;
  void put_answered_rev(Text chat, std::uint64_t seq, std::uint64_t rev) override;

  void put_early_recall(Text chat, std::uint64_t seq, std::uint64_t pos) override;
  void erase_early_recall(Text chat, std::uint64_t seq) override;
  std::vector<std::string> chats_with_early_recalls(std::uint64_t through_pos) override;

  std::optional<Member> member(Text chat, Text user) override;
  void put_member(Text chat, const Member& member) override;
  void erase_members(Text chat) override;

  std::optional<Profile> profile(Text user) override;
  std::vector<std::string> users_with_profiles() override;
  void put_profile(const Profile& profile) override { put(held_.profiles, profile.user, profile); }
  void erase_profile(Text user) override { erase(held_.profiles, std::string(user)); }

  std::vector<std::string> blocks() override;
  void set_block(Text user, bool on) override;

  void enqueue(Text chat, std::uint64_t seq, Text json) override;
  void dequeue(std::uint64_t through_number) override;
  void blank_queued(Text chat, std::uint64_t first_seq, std::uint64_t last_seq) override;
  void doubt_queued(Text chat, client::Doubt doubt) override;
  std::optional<client::QueuedEvent> first_doubted() override;
  std::vector<client::QueuedEvent> doubted(Text chat, std::uint64_t first_seq, std::uint64_t last_seq,
                                           std::size_t limit) override;
  void end_doubt(std::uint64_t number, bool blank) override;

  // Only an app reads these, and the simulated one looks at contents().
  std::vector<client::OutboxEntry> sends(Text /*chat*/, std::size_t /*limit*/) override { unused(); }
  std::vector<client::ChatRecord> chats(std::size_t /*limit*/, std::size_t /*offset*/) override { unused(); }
  std::optional<client::OutboxEntry> pending_profile() override { unused(); }
  std::uint64_t unread_total() override { unused(); }
  std::vector<Member> members(Text /*chat*/) override { unused(); }
  std::vector<client::QueuedEvent> queued(std::size_t /*limit*/, std::size_t /*limit_bytes*/) override { unused(); }

 private:
  [[noreturn]] static void unused() { violated("the core made a read that the simulator's DeviceStore lacks"); }
  const DeviceContents& read();
  void before_write();

  template <class Map>
  void put(Map& map, typename Map::key_type key, typename Map::mapped_type value) {
    before_write();
    auto [entry, fresh] = map.try_emplace(std::move(key));
    undo_.emplace_back([&map, fresh = fresh, old_key = entry->first, old = std::move(entry->second)] {
      map[old_key] = old;
      if (fresh) map.erase(old_key);
    });
    entry->second = std::move(value);
  }

  template <class Map, class Condition>
  std::size_t erase_where(Map& map, const Condition& goes) {
    before_write();
    return std::erase_if(map, [&](const auto& entry) {
      if (!goes(entry.first, entry.second)) return false;
      undo_.emplace_back([&map, entry] { map.insert(entry); });
      return true;
    });
  }

  template <class Map>
  void erase(Map& map, const typename Map::key_type& key) {
    erase_where(map, [&](const auto& other, const auto&) { return other == key; });
  }

  World& world_;
  std::function<void(const Saved&)> on_saved_;
  DeviceContents held_;
  bool in_transaction_ = false;
  std::vector<std::function<void()>> undo_;
  Saved saved_;
  std::uint64_t last_queued_number_ = 0;
  Millis full_until_ = 0;
};

}  // namespace bida::sim
