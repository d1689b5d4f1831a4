// The client core's one seam to the disk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "bida/types.hpp"
#include "protocol/names.hpp"

namespace bida::client {

/// Thrown by any Store call that fails. The caller then rolls back.
class StoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using protocol::Cursor;

/// What a store holds once.
struct Meta {
  std::string user{};
  std::optional<Cursor> cursor{};
  bool needs_reload = false;        ///< The chat list has yet to be loaded in full.
  bool queues_messages = false;     ///< A message handler follows this store.
  std::uint64_t held_messages = 0;  ///< In all chats together.
  std::string rights{};             ///< A JSON object of what the last welcome allowed, or empty.
  bool doubts_profiles = false;     ///< Some of the profiles may be of users who have been deleted.

  bool operator==(const Meta&) const = default;
};

/// A file, a preview or an avatar that a request in the outbox names.
struct OutboxFile {
  /// Names this device's copy of the bytes, and stands for the file's id in the request's frame. It has the form of a
  /// file's id, and is random. Empty for a forwarded file.
  std::string copy{};
  std::string name{};
  std::string type{};
  std::uint64_t size = 0;
  std::string sha256{};   ///< Of the copy, in hexadecimal.
  std::string upload{};   ///< The server's id for it. Empty until an upload has been created.
  bool finished = false;  ///< The server has said that it has all of the bytes, with that checksum.
};

struct OutboxEntry {
  std::uint64_t order = 0;
  std::string id{};
  std::string type{};
  std::string chat{};
  std::string frame{};
  std::int64_t queued_at_ms = 0;
  State state = State::pending;  ///< Never `unconfirmed`, which follows from the time. Only a send is kept as `sent`.
  /// For a send, from the server's `ok`, like `at`. For an edit or a clear, the message that it names.
  std::uint64_t seq = 0;
  std::int64_t at = 0;
  Error error{};
  std::vector<OutboxFile> files{};  ///< The copies of a `sent` entry's files have been erased.
};

struct OutboxTotals {
  std::size_t pending = 0;
  std::size_t pending_bytes = 0;
  std::size_t failed = 0;
  std::uint64_t last_order = 0;
  std::size_t failed_bytes = 0;
  std::uint64_t copied_bytes = 0;  ///< Of the files that the pending and the failed requests have copies of.
};

struct ChatRecord {
  std::string chat{};
  std::uint64_t last_pos = 0;  ///< Orders the chat list.
  std::uint64_t last_seq = 0;
  std::uint64_t read_seq = 0;
  std::uint64_t unread = 0;
  bool muted = false;
  bool stale = false;  ///< Pieced together from events; the server's entry has yet to be loaded.
  std::string name{};
  std::string data{};
  std::string owner{};
  std::uint64_t held_messages = 0;
  std::uint64_t used_pos = 0;  ///< The cursor when a message last arrived here, or the app last loaded some.
  std::string extra = "{}";    ///< A JSON object of the entry's other fields.
  /// Its messages and members were saved by an SDK that dropped some of their fields. They go when the entry is loaded.
  bool lacks_fields = false;

  /// A cleared chat still gets events, though it is not listed until its next message.
  bool is_listed() const { return last_pos != 0 || !stale; }
};

/// What may have happened to a queued message without an event that names it.
enum class Doubt : std::uint8_t { none, recalled, recalled_or_deleted };

/// A `message` event, the end of a stream, or a reset, that the handler has yet to finish with.
struct QueuedEvent {
  std::uint64_t number = 0;
  std::string json{};
  std::string chat{};
  std::uint64_t seq = 0;
  Doubt doubt = Doubt::none;
};

/// Holds no rules. Writes happen between begin() and commit(), and reads see them at once. After commit() returns they
/// are all durable; after rollback() or a crash, none is. A commit that throws is undone as far as this process can
/// see. One thread calls at a time.
class Store {
 public:
  Store() = default;
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  virtual ~Store() = default;

  virtual void begin() = 0;
  virtual void commit() = 0;
  virtual void rollback() noexcept = 0;
  /// Outside a transaction: removes from the disk the old copies of all that was overwritten or erased.
  virtual void purge() = 0;
  /// Erases all but the Meta.
  virtual void erase_everything() = 0;

  virtual Meta meta() = 0;
  virtual void put_meta(const Meta& meta) = 0;

  virtual OutboxTotals outbox_totals() = 0;
  virtual std::optional<OutboxEntry> request(std::string_view id) = 0;
  virtual void add_request(const OutboxEntry& entry) = 0;
  /// Saves `state`, `seq`, `at` and `error`.
  virtual void update_request(const OutboxEntry& entry) = 0;
  virtual void rewrite_request(std::uint64_t order, std::string_view frame) = 0;
  virtual void erase_request(std::uint64_t order) = 0;
  /// Erases the `sent` entries up to that order, and returns how many there were.
  virtual std::size_t erase_sent_requests(std::uint64_t through_order) = 0;
  /// In order; stops after `limit` entries or once they pass `limit_bytes`.
  virtual std::vector<OutboxEntry> pending_requests(std::uint64_t after_order, std::size_t limit,
                                                    std::size_t limit_bytes) = 0;
  virtual std::vector<OutboxEntry> failed_requests(std::size_t limit) = 0;
  /// The newest `limit` sends to a chat, in order.
  virtual std::vector<OutboxEntry> sends(std::string_view chat, std::size_t limit) = 0;
  /// The oldest pending edit of a message.
  virtual std::optional<OutboxEntry> first_edit(std::string_view chat, std::uint64_t seq) = 0;
  /// By chat, the highest seq of its pending clears.
  virtual std::map<std::string, std::uint64_t> pending_clears() = 0;
  /// The newest pending `profile.set` that has no `as`.
  virtual std::optional<OutboxEntry> pending_profile() = 0;

  /// The pending and the failed requests that have files.
  virtual std::vector<OutboxEntry> requests_with_files() = 0;
  virtual void put_request_files(std::uint64_t order, const std::vector<OutboxFile>& files) = 0;
  /// The ids that a request's files were uploaded under, or none. A store may forget all but the newest 10,000 keys.
  virtual std::vector<std::string> past_uploads(std::string_view key) = 0;
  virtual void put_past_uploads(std::string_view key, const std::vector<std::string>& uploads) = 0;

  /// Why a request that has left the outbox was refused. A store may forget all but the newest 100,000.
  virtual std::optional<Error> refusal(std::string_view id) = 0;
  virtual void put_refusal(std::string_view id, const Error& error) = 0;
  virtual void erase_refusal(std::string_view id) = 0;

  virtual std::optional<ChatRecord> chat(std::string_view chat) = 0;
  /// The listed ones, by descending `last_pos`.
  virtual std::vector<ChatRecord> chats(std::size_t limit, std::size_t offset) = 0;
  virtual std::vector<std::string> stale_chats(std::size_t limit) = 0;
  /// The chats that hold more than one message, by ascending `used_pos`.
  virtual std::vector<ChatRecord> least_used_chats(std::size_t limit) = 0;
  /// Leaves out muted chats.
  virtual std::uint64_t unread_total() = 0;
  virtual void put_chat(const ChatRecord& record) = 0;
  /// With its messages, members, answered revs and early recalls.
  virtual void erase_chat(std::string_view chat) = 0;
  virtual void erase_all_chats() = 0;

  /// Messages are JSON objects with at least the fields of a `history` entry.
  virtual std::optional<std::string> message(std::string_view chat, std::uint64_t seq) = 0;
  /// Ascending.
  virtual std::vector<std::string> messages(std::string_view chat, const Range& range) = 0;
  /// 0 when the chat has none here.
  virtual std::uint64_t oldest_seq(std::string_view chat) = 0;
  /// Returns whether the message is new here.
  virtual bool put_message(std::string_view chat, std::uint64_t seq, std::string_view json) = 0;
  virtual void erase_oldest_messages(std::string_view chat, std::uint64_t count) = 0;

  /// A message's rev as the server gave it in an answer, or 0. A store may forget all but the newest 100,000.
  virtual std::uint64_t answered_rev(std::string_view chat, std::uint64_t seq) = 0;
  virtual void put_answered_rev(std::string_view chat, std::uint64_t seq, std::uint64_t rev) = 0;

  /// An early recall is a message whose event at `pos` replayed as recalled, ahead of its `recalled` event.
  virtual void put_early_recall(std::string_view chat, std::uint64_t seq, std::uint64_t pos) = 0;
  virtual void erase_early_recall(std::string_view chat, std::uint64_t seq) = 0;
  virtual std::vector<std::string> chats_with_early_recalls(std::uint64_t through_pos) = 0;

  /// By user.
  virtual std::vector<Member> members(std::string_view chat) = 0;
  virtual std::optional<Member> member(std::string_view chat, std::string_view user) = 0;
  virtual void put_member(std::string_view chat, const Member& member) = 0;
  virtual void erase_members(std::string_view chat) = 0;

  /// A store may forget all but the 10,000 users whom it has gained last.
  virtual std::optional<Profile> profile(std::string_view user) = 0;
  virtual std::vector<std::string> users_with_profiles() = 0;
  virtual void put_profile(const Profile& profile) = 0;
  virtual void erase_profile(std::string_view user) = 0;

  /// Sorted.
  virtual std::vector<std::string> blocks() = 0;
  virtual void set_block(std::string_view user, bool on) = 0;

  /// A reset belongs to no message: its `chat` is empty and its `seq` is 0.
  virtual void enqueue(std::string_view chat, std::uint64_t seq, std::string_view json) = 0;
  /// Oldest first; stops after `limit` events, once they pass `limit_bytes`, or before one that is in doubt.
  virtual std::vector<QueuedEvent> queued(std::size_t limit, std::size_t limit_bytes) = 0;
  virtual void dequeue(std::uint64_t through_number) = 0;
  /// Makes the queued events with a seq in that range what they replay as after a recall: no content or extra fields.
  virtual void blank_queued(std::string_view chat, std::uint64_t first_seq, std::uint64_t last_seq) = 0;
  /// Raises the doubt about the queued messages of a chat, or of all chats if `chat` is empty.
  virtual void doubt_queued(std::string_view chat, Doubt doubt) = 0;
  virtual std::optional<QueuedEvent> first_doubted() = 0;
  /// The first `limit` queued messages in that range which are in doubt, by seq.
  virtual std::vector<QueuedEvent> doubted(std::string_view chat, std::uint64_t first_seq, std::uint64_t last_seq,
                                           std::size_t limit) = 0;
  /// With `blank`, it also does to that event what blank_queued() does.
  virtual void end_doubt(std::uint64_t number, bool blank) = 0;
};

}  // namespace bida::client
