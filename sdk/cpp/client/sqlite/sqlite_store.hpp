#pragma once

#include <utility>

#include "client/core/store.hpp"
#include "client/sqlite/database.hpp"

namespace bida::client {

/// The Store over a database from state_file.hpp.
class SqliteStore : public Store {
 public:
  explicit SqliteStore(Database database) : database_(std::move(database)) {}

  void begin() override;
  void commit() override;
  void rollback() noexcept override;
  void purge() override;
  void erase_everything() override;

  Meta meta() override;
  void put_meta(const Meta& meta) override;

  OutboxTotals outbox_totals() override;
  std::optional<OutboxEntry> request(std::string_view id) override;
  void add_request(const OutboxEntry& entry) override;
  void update_request(const OutboxEntry& entry) override;
  void rewrite_request(std::uint64_t order, std::string_view frame) override;
  void erase_request(std::uint64_t order) override;
  std::size_t erase_sent_requests(std::uint64_t through_order) override;
  std::vector<OutboxEntry> pending_requests(std::uint64_t after_order, std::size_t limit,
                                            std::size_t limit_bytes) override;
  std::vector<OutboxEntry> failed_requests(std::size_t limit) override;
  std::vector<OutboxEntry> sends(std::string_view chat, std::size_t limit) override;
  std::optional<OutboxEntry> first_edit(std::string_view chat, std::uint64_t seq) override;

  std::optional<Error> refusal(std::string_view id) override;
  void put_refusal(std::string_view id, const Error& error) override;
  void erase_refusal(std::string_view id) override;

  std::optional<ChatRecord> chat(std::string_view chat) override;
  std::vector<ChatRecord> chats(std::size_t limit, std::size_t offset) override;
  std::vector<std::string> stale_chats(std::size_t limit) override;
  std::vector<ChatRecord> least_used_chats(std::size_t limit) override;
  std::uint64_t unread_total() override;
  void put_chat(const ChatRecord& record) override;
  void erase_chat(std::string_view chat) override;
  void erase_all_chats() override;

  std::optional<std::string> message(std::string_view chat, std::uint64_t seq) override;
  std::vector<std::string> messages(std::string_view chat, const Range& range) override;
  std::uint64_t oldest_seq(std::string_view chat) override;
  bool put_message(std::string_view chat, std::uint64_t seq, std::string_view json) override;
  void erase_oldest_messages(std::string_view chat, std::uint64_t count) override;

  std::uint64_t answered_rev(std::string_view chat, std::uint64_t seq) override;
  void put_answered_rev(std::string_view chat, std::uint64_t seq, std::uint64_t rev) override;

  void put_early_recall(std::string_view chat, std::uint64_t seq, std::uint64_t pos) override;
  void erase_early_recall(std::string_view chat, std::uint64_t seq) override;
  std::vector<std::string> chats_with_early_recalls(std::uint64_t through_pos) override;

  std::vector<Member> members(std::string_view chat) override;
  std::optional<Member> member(std::string_view chat, std::string_view user) override;
  void put_member(std::string_view chat, const Member& member) override;
  void erase_members(std::string_view chat) override;

  std::vector<std::string> blocks() override;
  void set_block(std::string_view user, bool on) override;

  void enqueue(std::string_view chat, std::uint64_t seq, std::string_view json) override;
  std::vector<QueuedEvent> queued(std::size_t limit, std::size_t limit_bytes) override;
  void dequeue(std::uint64_t through_number) override;
  void blank_queued(std::string_view chat, std::uint64_t first_seq, std::uint64_t last_seq) override;
  void doubt_queued(std::string_view chat, Doubt doubt) override;
  std::optional<QueuedEvent> first_doubted() override;
  std::vector<QueuedEvent> doubted(std::string_view chat, std::uint64_t first_seq, std::uint64_t last_seq,
                                   std::size_t limit) override;
  void end_doubt(std::uint64_t number, bool blank) override;

 private:
  void save_chat();

  Database database_;
  /// The last put_chat() of this transaction: a run of events in one chat writes its row once.
  std::optional<ChatRecord> unsaved_chat_;
};

}  // namespace bida::client
