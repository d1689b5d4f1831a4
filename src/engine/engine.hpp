#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "bus/bus.hpp"
#include "engine/call_queue.hpp"
#include "engine/connections.hpp"
#include "engine/options.hpp"
#include "engine/presence.hpp"
#include "engine/receipts.hpp"
#include "jobs/retention.hpp"
#include "jobs/runner.hpp"
#include "jobs/user_deletion.hpp"
#include "model/calls.hpp"
#include "model/time.hpp"
#include "store/store.hpp"

namespace bida::engine {

/// What a connection is told while the store cannot commit.
protocol::Bye store_away();
/// What one is told that cannot go on without damaged data.
protocol::Bye damaged_bye();
/// What a request gets that needs such data. It is final, since one that its client kept sending would hold up all of
/// that client's others.
protocol::Error damaged_error();

/// Turns connections' calls into commits and replies. It has no thread and no clock, and waits on nothing but the
/// store. One thread drives it:
///
///     handle() the calls that have come; write(); handle() those that came meanwhile; read(); take_replies()
///
/// again and again, sleeping until deadline() when no call comes.
class Engine : private jobs::Workspace {
 public:
  /// `bus` is null unless other engines share the store.
  Engine(store::Store& store, bus::Bus* bus, Options options);

  void handle(model::Call&& call);
  /// A notice has come over the bus.
  void hear(const bus::Notice& notice, model::Now now);
  /// Another engine has committed something about `user`.
  void wake(const std::string& user);

  /// Takes a step of each job that is due. Then takes the waiting calls as one batch, commits its writes with one sync,
  /// and only then answers.
  void write(model::Now now);
  /// Gives connections the events and presence that they wait for, up to a bound.
  void read(model::Now now);
  std::vector<model::Reply> take_replies();
  [[nodiscard]] model::Instant deadline() const;

  /// Lets `work` use the store between batches, for what is no chat state. False if the store has failed, before or
  /// during it. A store::Damaged that `work` throws is noted, ends no connection, and is thrown on.
  bool lend_store(model::Now now, const std::function<void()>& work);

  /// Why it cannot commit, while it cannot.
  [[nodiscard]] const std::optional<std::string>& trouble() const { return trouble_; }
  /// The damaged data that it has met since the last call.
  std::vector<store::Damaged> take_damage() { return std::exchange(damage_, {}); }
  /// How many commits it has made.
  [[nodiscard]] std::uint64_t commits() const { return commits_; }
  /// For a clean stop: commits what is waiting, receipts included.
  void drain(model::Now now);

 private:
  /// A call of the current batch. A request ends up with its answer, or else with why its caller is shut out.
  struct Taken {
    model::Call* call = nullptr;
    Connection* connection = nullptr;  ///< valid until the batch begins to answer
    std::optional<model::Answer> answer;
    std::optional<protocol::Bye> bye;
    bool damaged = false;  ///< it is a write that needs damaged data, and is to be refused
  };
  /// An Open of the current batch.
  struct Opening {
    Connection* connection = nullptr;
    model::Open call;
    std::variant<protocol::Bye, protocol::Error, protocol::StreamStart> outcome;
    std::uint64_t acked_pos = 0;
  };
  /// What was found in the inbox of one connection that was woken.
  struct InboxRead {
    Connection* connection = nullptr;
    std::optional<std::uint64_t> head_pos;  ///< nothing if it was put off
    std::variant<std::monostate, model::Events, protocol::Bye, protocol::Error> found;
  };

  [[nodiscard]] bool shared() const { return bus_ != nullptr; }

  // engine.cpp
  store::Store& store() override { return store_; }
  /// Runs `work`; a store::Failure in it ends every connection.
  void guarded(model::Now now, const std::function<void()>& work);
  void recover(model::Now now);
  void end(const Connection& connection, protocol::Bye bye);
  void refuse(const Connection& connection, const protocol::Error& error);
  void close(const Connection& connection);

  // engine_batch.cpp
  void run_batch(model::Now now);
  std::vector<Taken> take_batch(model::Now now);
  /// Commits the batch's writes and the chosen acknowledgements, and shortens it to the calls that it got through.
  void commit_batch(std::vector<Taken>& batch, model::Now now);
  /// Leaves the calls after the first `count` for the next batch.
  void shorten(std::vector<Taken>& batch, std::size_t count);
  void commit(model::Now now, const Decide& decide) override;
  /// Gives how many of the calls it has got through.
  std::size_t decide_writes(chat::State& state, std::vector<Taken>& batch) const;
  /// For a write whose refusal cannot be stored under its id.
  static void refuse_unrecorded(Taken& taken);
  void answer_reads(std::vector<Taken>& batch);
  void finish(Taken& taken, model::Now now);

  // engine_damage.cpp
  /// Runs `work`, and says whether it has thrown store::Damaged.
  bool meets_damage(const std::function<void()>& work);
  void note_damage(const store::Damaged& damage) override;
  /// Store::read(), except that `on_damage` gets each reading that cannot be made.
  void read_each(const store::Readings& readings, const std::function<void(std::size_t index)>& on_damage);
  /// The same for small readings that share a State, so that they read each record once.
  void read_together(std::size_t count,
                     const std::function<void(chat::State&, std::size_t begin, std::size_t end)>& reading,
                     const std::function<void(std::size_t index)>& on_damage);
  /// For when commit_batch() has met damage. It keeps at least the first call in the batch.
  void commit_around_damage(std::vector<Taken>& batch, model::Now now);
  void commit_receipts_apart(model::Now now);

  // engine_read.cpp
  void open_all(std::vector<Opening>& openings, model::Now now);
  void find_start(store::Source& source, Opening& opening) const;
  void open_past_damage(Opening& opening);
  void finish_opening(Opening& opening, model::Now now);
  void check_heads(model::Now now);
  void serve_woken();
  void narrow_inbox_read(InboxRead& inbox);
  void finish_inbox_read(InboxRead& inbox);

  // engine_signals.cpp
  void relay_typing(const std::vector<const Taken*>& typists);
  void show_typing(const bus::Notice& notice);
  void relations_changed(const std::string& user);
  void tell_presence();

  store::Store& store_;
  bus::Bus* bus_;
  Options options_;
  Receipts receipts_{options_.policy, shared()};
  jobs::UserDeletion deletion_{options_.policy};
  jobs::Purge purge_;
  jobs::Retention retention_{options_.inbox_retention, purge_};
  jobs::Runner jobs_{*this, {&deletion_, &retention_, &purge_}};
  Connections connections_;
  Presence presence_;
  CallQueue calls_;
  std::vector<model::Reply> replies_;
  std::uint64_t commits_ = 0;
  std::size_t fresh_events_ = 0;  ///< committed since the last read()
  std::optional<std::string> trouble_;
  std::vector<store::Damaged> damage_;
  std::set<std::string> damaged_inboxes_;  ///< users whose stream has ended at an event that cannot be read
  model::Instant recover_due_;
  model::Instant head_check_due_ = model::never;
  model::Instant store_check_due_ = model::never;
};

}  // namespace bida::engine
