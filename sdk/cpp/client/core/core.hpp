// The whole of the SDK's logic, without I/O. Input and the time go in; Store calls, an Output and Notices come out.
// One thread calls at a time, and calls poll() after anything else and by the deadline that the last poll() gave.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "client/core/conflicts.hpp"
#include "client/core/link.hpp"
#include "client/core/loader.hpp"
#include "client/core/message_windows.hpp"
#include "client/core/outbox.hpp"
#include "client/core/previews.hpp"
#include "client/core/profile_loader.hpp"
#include "client/core/pruner.hpp"
#include "client/core/repeats.hpp"
#include "client/core/request_window.hpp"
#include "client/core/send_order.hpp"
#include "client/core/signals.hpp"
#include "client/core/stream_follower.hpp"
#include "client/core/stream_writers.hpp"
#include "client/core/uploader.hpp"

namespace bida::client {

struct CoreOptions {
  bool start_at_oldest = false;
  std::string device{};
  std::size_t outbox_limit_bytes = std::numeric_limits<std::size_t>::max();
  std::size_t max_stored_messages = std::numeric_limits<std::size_t>::max();
  bool queues_stream_ends = false;
};

/// Gives a new store to `user`, and fails with `wrong_user` if it is another's. Throws StoreError.
Status claim_store(Store& store, const std::string& user);

class Core {
 public:
  /// The store has been claimed. Throws StoreError.
  Core(Store& store, CoreOptions options, Random random);

  // ---- From the driver

  void on_token(Now now, const Result<std::string>& token) { link_.on_token(now, token); }
  void on_open();
  /// Part of a message has arrived.
  void on_heard(Now now) { link_.on_heard(now); }
  /// Applies these WebSocket messages in one transaction.
  void on_messages(Now now, std::span<const std::string> messages);
  void on_lost(Now now, const std::string& cause, const std::string& code = "network");
  /// The device's network addresses have changed.
  void on_network_change(Now now) { link_.recheck(now); }
  Output poll(Now now);

  // ---- From the app

  /// Queues each `message` event for a handler from now on, and in later runs.
  Status queue_messages(Now now);
  /// The handler has finished with the queued events up to that one.
  Status dequeue(std::uint64_t through_number);
  /// Adds an Event notice for each event.
  void report_events() { reports_events_ = true; }

  /// Puts writes in the outbox with one commit. The results match the frames, and so do `files` unless there are none.
  /// The files' copies are durable already. The caller erases those that files().holds() does not name afterwards.
  std::vector<Result<std::string>> submit(Now now, std::span<const Result<std::string>> frames,
                                          std::span<const std::vector<OutboxFile>> files = {});
  Result<std::string> retry(Now now, const std::string& id);
  Status discard(const std::string& id);
  /// Leaves a store that has no content and no requests.
  Status erase_everything();
  /// An id for a frame that is about to be submitted, which spares the outbox rewriting it.
  std::string fresh_id(Now now) { return outbox_.fresh_id(now); }

  /// Set once the server has ordered a wipe, to the outcome of erasing the store. The core has then stopped, and takes
  /// no more writes.
  const std::optional<Status>& wipe() const { return wipe_; }

  const CoreOptions& options() const { return options_; }
  const Ledger& ledger() const { return ledger_; }
  const protocol::Limits& limits() const { return limits_; }
  /// Whether limits() are the server's own, and not yet the defaults.
  bool knows_limits() const { return knows_limits_; }
  const Connection& connection() const { return link_.connection(); }
  /// The newest token that the app has given, or none.
  const std::string& token() const { return link_.token(); }
  bool is_fetching_token() const { return link_.is_fetching_token(); }
  void on_token_refused(const std::string& token) { link_.on_token_refused(token); }
  FileIndex& files() { return files_; }
  Uploader& uploader() { return uploader_; }
  Loader& loader() { return loader_; }
  MessageWindows& windows() { return message_windows_; }
  Signals& signals() { return signals_; }
  ProfileLoader& profiles() { return profiles_; }
  StreamWriters& stream_writers() { return stream_writers_; }
  StreamFollower& stream_follower() { return stream_follower_; }
  /// Whether the app has been shown something since the last poll() that the next one will ask the server about.
  bool has_new_interests() const { return profiles_.has_new_interests() || stream_follower_.has_new_interests(); }
  Notices& notices() { return notices_; }

 private:
  /// Once the cursor has reached `head`, each early recall up to `through_pos` should have had its `recalled` event.
  struct RecallCheck {
    std::uint64_t through_pos = 0;
    std::uint64_t head = 0;
  };

  // core_input.cpp
  void on_frame(Now now, const Json& frame);
  void on_bye(Now now, const Json& frame);
  void on_welcome(Now now, const Json& frame);
  void on_event(const Json& event, std::uint64_t pos);
  void on_answer(Now now, const Json& answer);
  void on_head(std::uint64_t head);
  void reload_undone_recalls();

  // core_output.cpp
  void give_up_on_answer(Now now);
  std::string hello() const;
  std::vector<std::string> take_frames(Now now);
  void add_requests(Now now, std::vector<std::string>& frames);
  void forget_closed_connection();

  CoreOptions options_;
  Random random_;
  protocol::Limits limits_;
  Notices notices_;
  Ledger ledger_;
  Link link_;
  FileIndex files_;
  Outbox outbox_;
  Uploader uploader_;
  Loader loader_;
  MessageWindows message_windows_;
  Conflicts conflicts_;
  Repeats repeats_;
  Pruner pruner_;
  RequestWindow window_;
  SendOrder send_order_;
  Signals signals_;
  Previews previews_;
  ProfileLoader profiles_;
  StreamWriters stream_writers_;
  StreamFollower stream_follower_;
  std::optional<RecallCheck> recall_check_;
  std::optional<Status> wipe_;
  bool wipe_due_ = false;
  bool knows_limits_ = false;
  bool reports_events_ = false;
  bool hello_due_ = false;
  bool ack_due_ = false;
  bool progressed_ = false;  // The current batch of frames has applied an event or answered a write.
};

}  // namespace bida::client
