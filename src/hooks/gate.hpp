#pragma once

#include <deque>
#include <functional>
#include <list>
#include <string>
#include <unordered_map>
#include <vector>

#include "hooks/post.hpp"
#include "hooks/report.hpp"
#include "hooks/settings.hpp"
#include "hooks/turns.hpp"
#include "model/calls.hpp"
#include "model/source.hpp"

namespace bida::hooks {

struct CheckFigures {
  Figure asked = 0;
  Figure rejected = 0;
  Figure failures = 0;
};

/// Stands in front of the engine, and holds each user's request that needs a check, with its connection's later calls,
/// until the back end has ruled. It has no thread, socket or clock. What it holds is bounded by what a connection may
/// leave unanswered.
class Gate {
 public:
  /// Takes the calls that may go on, in each connection's order. It must not call back into the gate.
  using Pass = std::function<void(model::Call)>;

  Gate(const Settings& settings, const protocol::Limits& limits, Pass pass, const Log& log);

  void handle(model::Call call);
  /// Must see each of the engine's replies.
  void observe(const model::Reply& reply);

  [[nodiscard]] bool has_ids_to_look_up() const { return !to_look_up_.empty(); }
  /// Lets those requests go on unchecked whose ids have a result in what is committed.
  void look_up_ids(model::Source& source);

  /// The checks to send. Each must get an outcome.
  std::vector<Post> take_posts(std::uint64_t unix_ms);
  void handle(const Outcome& outcome, model::Instant now);

  [[nodiscard]] const CheckFigures& figures() const { return figures_; }

 private:
  /// Where the first held call is.
  enum class Stage : std::uint8_t {
    passing,     ///< there is none, or it waits for the answers to earlier calls
    id_busy,     ///< another connection is at a request with its id
    looking_up,  ///< it may be a repeat
    user_busy,   ///< it waits for one of the user's turns
    node_busy,   ///< and then for one of the node's
    asking,
  };
  struct Line {
    std::string user;
    std::list<model::Call> held;
    Stage stage = Stage::passing;
    std::size_t unanswered = 0;
    std::string claim;   ///< its key in ids_, from Stage::id_busy until the engine has answered
    bool ended = false;  ///< no further call of it may reach the engine
    bool closed = false;
  };

  void advance(model::ConnectionId id);
  void advance_one(model::ConnectionId id, Line& line);
  void pass_held(model::ConnectionId id, Line& line);
  void pass_first(Line& line);
  void fail(model::ConnectionId id, Line& line);
  /// Drops the held calls, but for one that the back end is being asked about.
  void abandon(model::ConnectionId id, Line& line);
  void give_up_turns(model::ConnectionId id, Line& line);
  void leave(Turns& turns, const std::string& key, model::ConnectionId id);

  const Settings& settings_;
  const protocol::Limits& limits_;
  Pass pass_;
  Complaint log_failure_;
  Complaint log_bad_rewrite_;
  CheckFigures figures_;
  std::unordered_map<model::ConnectionId, Line> lines_;  ///< admins' connections have none
  Turns ids_;
  Turns user_turns_;
  Turns node_turns_;
  std::deque<model::ConnectionId> to_advance_;
  std::vector<model::ConnectionId> to_look_up_;
  std::vector<model::ConnectionId> to_ask_;
  std::uint64_t failures_in_a_row_ = 0;
};

}  // namespace bida::hooks
