#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bus/bus.hpp"
#include "chat/access.hpp"
#include "engine/connections.hpp"
#include "engine/presence.hpp"
#include "engine/upkeep.hpp"
#include "model/calls.hpp"
#include "model/time.hpp"
#include "store/store.hpp"

namespace bida::engine {

struct Options {
  chat::Policy policy;
  std::chrono::milliseconds inbox_retention = std::chrono::days(30);
};

/// Turns connections' calls into commits and replies. It has no thread and no clock, and waits on nothing but the
/// store. One thread drives it:
///
///     handle() the calls that have come; write(); handle() those that came meanwhile; read(); take_replies()
///
/// again and again, sleeping until deadline() when no call comes.
class Engine {
 public:
  /// `bus` is null unless other engines share the store.
  Engine(store::Store& store, bus::Bus* bus, Options options);

  void handle(model::Call call);
  /// Another engine has committed something about `user`.
  void look_at(const std::string& user);

  /// Takes the waiting calls as one batch, commits its writes with one sync, and only then answers.
  void write(model::Now now);
  /// Gives connections the events and presence that they wait for, up to a bound.
  void read(model::Now now);
  std::vector<model::Reply> take_replies();
  [[nodiscard]] model::Instant deadline() const;

  /// Why it cannot commit, while it cannot.
  [[nodiscard]] const std::optional<std::string>& trouble() const { return trouble_; }
  /// For a clean stop: commits what is waiting, receipts included.
  void drain(model::Now now);

 private:
  /// A call of the current batch. A write has its answer, unless its caller is banned.
  struct Taken {
    model::Call call;
    std::optional<model::Answer> answer;
  };

  /// Runs `work`; a store::Failure in it ends every connection.
  void guarded(model::Now now, const std::function<void()>& work);
  void recover(model::Now now);
  void run_batch(model::Now now);
  std::vector<Taken> decide_batch(chat::State& state, model::Now now);
  void notify(const model::Changes& changes);
  void finish(Taken& taken, model::Now now);

  void open(model::ConnectionId id, model::Open& call, model::Now now);
  void relay_typing(const Connection& typist, const protocol::Typing& typing);
  std::size_t serve(Connection& connection);
  void end(const Connection& connection, protocol::Bye bye);
  void close(const Connection& connection);

  store::Store& store_;
  bus::Bus* bus_;
  Options options_;
  Upkeep upkeep_;
  Connections connections_;
  Presence presence_;
  std::deque<model::Call> calls_;
  std::vector<model::Reply> replies_;
  std::optional<std::string> trouble_;
  model::Instant recover_due_;
  model::Instant head_check_due_ = model::never;
};

}  // namespace bida::engine
