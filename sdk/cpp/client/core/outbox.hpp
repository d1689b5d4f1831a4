#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "client/core/file_index.hpp"
#include "client/core/ids.hpp"
#include "client/core/ledger.hpp"
#include "client/core/message_json.hpp"
#include "protocol/request.hpp"

namespace bida::client {

/// How long a request waits for its answer before the app sees it as unconfirmed.
inline constexpr std::int64_t unconfirmed_after_ms = 10'000;

State state_of(const OutboxEntry& entry, Now now);
Failure failure_of(const OutboxEntry& entry);
/// The error in an `error` or `bye` frame.
Error error_of(const Json& frame);

/// A request that the server's own parser accepts.
struct CheckedRequest {
  Json json;
  protocol::Request request;
};
Result<CheckedRequest> check_request(std::string_view frame, const protocol::Limits& limits);
/// `frame` with that id in place of any that it had.
std::string with_id(const Json& frame, std::string_view id);

/// Where the server has stored a message.
struct MessagePlace {
  std::uint64_t seq = 0;
  std::int64_t at = 0;
  bool duplicate = false;  ///< It was there before this device's request.
};

/// The durable queue of this device's writes. Whatever changes it runs inside a transaction of the ledger.
class Outbox {
 public:
  Outbox(Ledger& ledger, FileIndex& files, const protocol::Limits& limits, std::size_t limit_bytes,
         const Random& random)
      : ledger_(ledger), files_(files), limits_(limits), limit_bytes_(limit_bytes), random_(random) {}

  /// Checks a write and appends it, under a fresh id unless it has one. Adding what is already there changes nothing.
  /// `freed_bytes` is the size of an entry that is about to make way for it.
  Result<std::string> add(Now now, std::string_view frame, std::vector<OutboxFile> files = {},
                          std::size_t freed_bytes = 0);
  Result<std::string> retry(Now now, const std::string& id);
  Status discard(const std::string& id);
  std::string fresh_id(Now now) { return ids_.next(now.wall_ms, random_); }

  /// Saves how far the uploads of a pending request have come.
  void save_files(const std::string& id, std::vector<OutboxFile> files);
  /// Fails a pending request whose files cannot be uploaded. It keeps their copies, for retry().
  void fail_upload(const std::string& id, Error error);

  /// Appends the write that ends a stream, unless an earlier run has. With a `seq` of 0 it waits in the outbox until
  /// the stream's `send` has been answered. With `must_match`, it fails if an earlier run's ending differs.
  Result<std::string> add_ending(Now now, const Json& frame, bool must_match);
  /// Keeps the answer to a stream's `send`, which is in the outbox, for its writer. A refusal then leaves no failed
  /// request behind. These three need no transaction.
  void watch_beginning(const OutboxEntry& send);
  const std::optional<Result<MessagePlace>>& beginning(const std::string& id) const { return beginnings_.at(id); }
  void forget_beginning(const std::string& id) { beginnings_.erase(id); }

  /// Takes the server's `ok` or `error` for the entry that was sent with that order. An `ok` is held in memory, since
  /// a send's event mostly follows at once and then the entry need only be erased.
  void on_answer(std::uint64_t order, const Json& answer);
  /// Ends each transaction that took answers; forget_oks() follows one that failed.
  void save_oks();
  void forget_oks() { oks_.clear(); }
  /// A `message` event from this user takes the place of its local copy. If it says something else, it was
  /// rewritten or recalled, or another device used the same id, and the entry waits for the server's answer to tell
  /// which.
  void on_own_message(const Json& event);
  /// Some sends never get their event here: an admin's to a group, or the repeat of an old one. Once the cursor reaches
  /// a head that the server gave after their `ok`, sweep() knows that none is coming.
  void on_head(std::uint64_t head);
  void sweep();
  /// True once, when so many sends await their event that it is worth a ping to learn the inbox's head.
  bool take_head_request();
  /// After a reset no earlier event is coming.
  void forget_sent();

  /// Tells the app when requests have turned unconfirmed. Returns when to call again.
  std::int64_t tick(Now now, Notices& notices);

 private:
  struct Sweep {
    std::uint64_t head = 0;
    std::uint64_t through_order = 0;
  };

  struct Ok {
    std::uint64_t order = 0;
    std::uint64_t seq = 0;
    std::int64_t at = 0;
    bool duplicate = false;
    std::uint64_t rev = 0;
  };

  Result<std::string> append(Now now, OutboxEntry entry, std::size_t freed_bytes);
  std::optional<OutboxEntry> unanswered(std::string_view id, std::uint64_t order) const;
  void fail(OutboxEntry& pending);
  /// Returns false if the server's refusal names no file that this device can upload again.
  bool upload_again(const OutboxEntry& refused, const Json& answer);
  void index_files(const OutboxEntry& entry);
  void save_ok(std::string_view id, const Ok& ok);
  /// Whether the stream's message is, or may yet be, to be recalled for having no text.
  bool may_end_empty(const std::string& id) const;
  void on_stream_begun(const std::string& id, MessagePlace place);
  /// Returns whether the send is still of use to the app, as a failed request.
  bool on_stream_refused(OutboxEntry& send);
  void tell_writer(const std::string& id, const Result<MessagePlace>& answer);
  void rewrite(OutboxEntry& pending, std::string frame);
  void withdraw_overtaken_edits(const OutboxEntry& recall);
  void erase_failed(const OutboxEntry& entry);
  void erase(const OutboxEntry& entry);
  void uncount(const OutboxEntry& entry);
  void erase_sent(std::uint64_t through_order);
  void announce(const OutboxEntry& entry);
  void watch_age(Now now);

  Ledger& ledger_;
  FileIndex& files_;
  const protocol::Limits& limits_;
  std::size_t limit_bytes_;
  const Random& random_;
  IdMaker ids_;
  std::map<std::string, Ok> oks_;
  std::map<std::string, std::optional<Result<MessagePlace>>> beginnings_;
  std::set<std::string> must_match_;  // The ids of such endings, while they are in the outbox.
  std::optional<Sweep> sweep_;
  std::size_t awaiting_event_ = 0;
  std::deque<std::int64_t> age_checks_ms_;
  bool has_ticked_ = false;
};

}  // namespace bida::client
