// The whole of the SDK's logic, without I/O. Input and the time go in; Store calls, an Output and Notices come out.
// One thread calls at a time, and calls poll() after anything else and by the deadline that the last poll() gave.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "client/core/link.hpp"
#include "client/core/loader.hpp"
#include "client/core/outbox.hpp"
#include "client/core/signals.hpp"
#include "client/core/window.hpp"

namespace bida::client {

struct CoreOptions {
  bool start_at_oldest = false;
  std::string device{};
  std::size_t outbox_limit_bytes = std::numeric_limits<std::size_t>::max();
};

/// Gives a new store to `user`, and fails with `wrong_user` if it is another's. Throws StoreError.
Status claim_store(Store& store, const std::string& user);

class Core {
 public:
  /// The store has been claimed. Throws StoreError.
  Core(Store& store, CoreOptions options, Random random);

  // ---- From the driver

  void on_token(Now now, const Result<std::string>& token);
  void on_open();
  /// Part of a message has arrived.
  void on_heard(Now now) { link_.on_heard(now); }
  /// Applies these WebSocket messages in one transaction.
  void on_messages(Now now, std::span<const std::string> messages);
  void on_lost(Now now, const std::string& cause, const std::string& code = "network");
  Output poll(Now now);

  // ---- From the app

  /// Queues each `message` event for a handler from now on, and in later runs.
  Status queue_messages(Now now);
  /// The handler has finished with the queued events up to that one.
  Status dequeue(std::uint64_t through_number);
  /// Adds an Event notice for each event.
  void report_events() { reports_events_ = true; }

  /// Puts writes in the outbox with one commit. The results match the frames.
  std::vector<Result<std::string>> submit(Now now, std::span<const Result<std::string>> frames);
  Result<std::string> retry(Now now, const std::string& id);
  Status discard(const std::string& id);
  /// An id for a frame that is about to be submitted, which spares the outbox rewriting it.
  std::string fresh_id(Now now) { return outbox_.fresh_id(now); }
  /// Why a request was refused, if it is one of the last that were discarded or retried.
  std::optional<Error> past_refusal(const std::string& id) const { return outbox_.past_refusal(id); }

  const Ledger& ledger() const { return ledger_; }
  const protocol::Limits& limits() const { return limits_; }
  const Connection& connection() const { return link_.connection(); }
  Loader& loader() { return loader_; }
  Signals& signals() { return signals_; }
  Notices& notices() { return notices_; }

 private:
  // core_input.cpp
  void on_frame(Now now, const Json& frame);
  void on_bye(Now now, const Json& frame);
  void on_welcome(Now now, const Json& frame);
  void on_event(const Json& event, std::uint64_t pos);
  void on_answer(Now now, const Json& answer);

  // core_output.cpp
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
  Outbox outbox_;
  Loader loader_;
  Window window_;
  Signals signals_;
  std::optional<Error> save_error_;  // Why events are going unacknowledged.
  bool reports_events_ = false;
  bool hello_due_ = false;
  bool ack_due_ = false;
  bool progressed_ = false;
};

}  // namespace bida::client
