#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "hooks/failing_chats.hpp"
#include "hooks/post.hpp"
#include "hooks/report.hpp"
#include "hooks/settings.hpp"
#include "hooks/turns.hpp"
#include "model/calls.hpp"
#include "store/store.hpp"

namespace bida::hooks {

struct CheckFigures {
  Figure asked = 0;
  Figure rejected = 0;
  Figure failures = 0;
};

/// Stands in front of the engine, and holds each user's request that needs a check, with its connection's later calls,
/// until the back end has ruled. It has no thread, socket or clock. What it holds is bounded by what a connection may
/// leave unanswered.
///
/// A device's request whose check fails stays where it is, and is asked about again, until the back end rules or
/// FailingChats advises rejecting it. Meanwhile the calls that may overtake it go ahead.
class Gate {
 public:
  /// Takes the calls that may go on, in the order in which to apply them. It must not call back into the gate.
  using Pass = std::function<void(model::Call)>;

  Gate(const Settings& settings, const protocol::Limits& limits, Pass pass, const Log& log);

  void handle(model::Call call);
  /// Must see each of the engine's replies. It marks the answers to calls that have overtaken.
  void observe(model::Reply& reply);

  [[nodiscard]] bool has_ids_to_look_up() const { return !to_look_up_.empty(); }
  /// Lets those requests go on unchecked whose ids have a result in what is committed, and looks up their files.
  void look_up_ids(store::Store& store);
  /// For when look_up_ids() has met damaged data. Those ids are looked up one at a time, until the one is found.
  void handle_damage();

  /// The checks to send. Each must get an outcome.
  std::vector<Post> take_posts(std::uint64_t unix_ms);
  void handle(const Outcome& outcome, model::Instant now);

  /// When the next check is to be tried again.
  [[nodiscard]] model::Instant deadline() const;
  void handle_time(model::Instant now);

  [[nodiscard]] const CheckFigures& figures() const { return figures_; }

 private:
  static constexpr std::size_t max_checks_per_user = 16;
  /// Checks that have failed before may all hang again, and must leave room for the others.
  static constexpr std::size_t max_retries_under_way = max_checks_under_way / 4;
  /// So many failures in a row cannot all be of the checks that one user has under way.
  static constexpr std::uint64_t failures_in_an_outage = 2 * max_checks_per_user;
  /// The one key of the turns that all users share.
  static inline const std::string whole_node;

  /// Where the first held call is.
  enum class Stage : std::uint8_t {
    passing,     ///< there is none, or it waits for the answers to earlier calls
    id_busy,     ///< another connection is at a request with its id
    looking_up,  ///< it may be a repeat
    user_busy,   ///< it waits for one of the user's turns
    retry_busy,  ///< then, if it has failed before, for one of the turns that such checks share
    node_busy,   ///< and then for one of the node's
    asking,
    pausing,  ///< its check has failed; it holds no turn, and starts again from the first stage
  };
  /// A request whose check has failed. Each further attempt may begin with a control: the check of a later request,
  /// whose answer is not acted on and only shows that the back end works.
  struct Retry {
    bool control_next = false;
    bool control_under_way = false;
    FailingChats::Evidence evidence = FailingChats::Evidence::none;
  };
  struct Line {
    std::string user;
    bool device = false;  ///< it is a WebSocket
    std::list<model::Call> held;
    std::optional<Retry> retry;       ///< of the first held call
    std::size_t controls_failed = 0;  ///< moves the choice of a control on to the next candidate
    Stage stage = Stage::passing;
    std::size_t unanswered = 0;
    std::size_t overtakers = 0;  ///< of the unanswered calls; the engine has them ahead of the others
    std::string claim;           ///< its key in ids_, from Stage::id_busy until the engine has answered
    bool ended = false;          ///< no further call of it may reach the engine
    bool closed = false;
  };

  void advance(model::ConnectionId id);
  void advance_one(model::ConnectionId id, Line& line);
  void pass_held(model::ConnectionId id, Line& line);
  void pass_first(Line& line);
  void pass_ahead(Line& line, model::Call call);
  void end_look_up(bool has_result);
  /// Drops the held calls, but for one that the back end is being asked about.
  void abandon(model::ConnectionId id, Line& line);
  void give_up_turns(model::ConnectionId id, Line& line);
  void leave(Turns& turns, const std::string& key, model::ConnectionId id);

  // In gate_outcomes.cpp.
  /// Whether a failed check is tried again, as opposed to ending its connection or letting its request through.
  [[nodiscard]] bool retries(const Line& line) const { return line.device && !settings_.outage_allows; }
  static const protocol::Request* choose_control(const Line& line);
  void handle_control(model::ConnectionId id, Line& line, const Outcome& outcome);
  void handle_check(model::ConnectionId id, Line& line, const Outcome& outcome, model::Instant now);
  void retry_or_reject(model::ConnectionId id, Line& line, model::Instant now);
  void fail(model::ConnectionId id, Line& line);
  void count_outcome(bool failed);

  const Settings& settings_;
  const protocol::Limits& limits_;
  Pass pass_;
  Complaint log_failure_;
  Complaint log_bad_rewrite_;
  Complaint log_giving_up_;
  CheckFigures figures_;
  std::unordered_map<model::ConnectionId, Line> lines_;  ///< admins' connections have none
  Turns ids_;
  Turns user_turns_;
  Turns retry_turns_;
  Turns node_turns_;
  FailingChats failing_chats_;
  std::multimap<model::Instant, model::ConnectionId> pausing_;
  std::deque<model::ConnectionId> to_advance_;
  std::deque<model::ConnectionId> to_look_up_;
  std::size_t to_look_up_alone_ = 0;  ///< so many at the front of to_look_up_
  std::vector<model::ConnectionId> to_ask_;
  std::uint64_t failures_in_a_row_ = 0;
};

}  // namespace bida::hooks
