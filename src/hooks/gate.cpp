#include "hooks/gate.hpp"

#include <utility>

#include "hooks/check.hpp"

namespace bida::hooks {

using namespace model;
using namespace protocol;

namespace {

constexpr std::size_t max_checks_per_user = 16;
/// More than one user has under way.
constexpr std::uint64_t failures_in_an_outage = 2 * max_checks_per_user;
/// The one key of the node's turns.
const std::string whole_node;

bool gets_answer(const Call& call) {
  return std::holds_alternative<Request>(call.what) || std::holds_alternative<AskHead>(call.what) ||
         std::holds_alternative<Watch>(call.what);
}

}  // namespace

Gate::Gate(const Settings& settings, const Limits& limits, Pass pass, const Log& log)
    : settings_(settings),
      limits_(limits),
      pass_(std::move(pass)),
      log_failure_(log, complaint_period),
      log_bad_rewrite_(log, complaint_period),
      ids_(1),
      user_turns_(max_checks_per_user),
      node_turns_(max_checks_under_way) {}

// Calls without an answer do not wait, so events keep flowing. A line stays until its connection has closed.
void Gate::handle(Call call) {
  const ConnectionId id = call.connection;
  if (const auto* open = std::get_if<Open>(&call.what)) {
    if (!open->caller.admin) lines_.emplace(id, Line{.user = open->caller.user, .unanswered = 1});
    return pass_(std::move(call));
  }
  const auto found = lines_.find(id);
  if (found == lines_.end()) return pass_(std::move(call));
  Line& line = found->second;
  if (std::holds_alternative<Close>(call.what)) {
    line.closed = true;
    abandon(id, line);
  } else if (line.ended) {
    return;
  } else if (gets_answer(call)) {
    line.held.push_back(std::move(call));
  } else {
    return pass_(std::move(call));
  }
  advance(id);
}

void Gate::observe(const Reply& reply) {
  if (std::holds_alternative<Events>(reply.what) || std::holds_alternative<Signal>(reply.what)) return;
  const auto found = lines_.find(reply.connection);
  if (found == lines_.end()) return;
  Line& line = found->second;
  if (std::holds_alternative<Bye>(reply.what)) {
    line.ended = true;
    abandon(reply.connection, line);
  } else {
    --line.unanswered;
  }
  // A checked request goes to the engine when nothing else is unanswered, so the next answer is its own.
  if (line.stage == Stage::passing) leave(ids_, std::exchange(line.claim, {}), reply.connection);
  advance(reply.connection);
}

void Gate::look_up_ids(Source& source) {
  std::vector<ConnectionId> asking = std::exchange(to_look_up_, {});
  std::erase_if(asking, [&](ConnectionId id) { return !lines_.contains(id) || lines_.at(id).held.empty(); });
  Touches touches;
  for (const ConnectionId id : asking) {
    const Line& line = lines_.at(id);
    touches.users.push_back(line.user);
    touches.verdicts.emplace_back(line.user, std::get<Request>(line.held.front().what).id);
  }
  source.prefetch(touches);
  for (std::size_t index = 0; index < asking.size(); ++index) {
    Line& line = lines_.at(asking[index]);
    if (source.verdict(line.user, touches.verdicts[index].second)) {
      pass_first(line);
    } else {
      line.stage = Stage::user_busy;
      user_turns_.join(line.user, asking[index]);
    }
    advance(asking[index]);
  }
}

std::vector<Post> Gate::take_posts(std::uint64_t unix_ms) {
  std::vector<Post> posts;
  for (const ConnectionId id : std::exchange(to_ask_, {})) {
    const Line& line = lines_.at(id);
    posts.push_back(check_post(id, line.user, std::get<Request>(line.held.front().what), unix_ms));
    ++figures_.asked;
  }
  return posts;
}

void Gate::handle(const Outcome& outcome, Instant now) {
  const ConnectionId id = outcome.ticket;
  Line& line = lines_.at(id);
  Call& call = line.held.front();
  Ruling ruling = apply_answer(outcome, limits_, std::get<Request>(call.what));
  const bool failed = ruling.kind == Ruling::Kind::failed;
  failures_in_a_row_ = failed ? failures_in_a_row_ + 1 : 0;
  if (ruling.kind == Ruling::Kind::bad_rewrite) log_bad_rewrite_("a request is rejected: " + ruling.reason, now);
  if (failed) {
    const std::string effect = settings_.outage_allows ? "goes on unchecked: " : "is turned away for now: ";
    log_failure_("a check failed, and its request " + effect + ruling.reason, now);
  }

  give_up_turns(id, line);
  if (line.ended) {
    line.held.clear();
    leave(ids_, std::exchange(line.claim, {}), id);
  } else if (failed) {
    fail(id, line);
  } else {
    if (ruling.kind != Ruling::Kind::allowed) ++figures_.rejected;
    call.rejection = std::move(ruling.reason);
    pass_first(line);
  }
  if (failures_in_a_row_ == failures_in_an_outage) {
    for (const ConnectionId waiting : node_turns_.waiting(whole_node)) to_advance_.push_back(waiting);
  }
  advance(id);
}

// One connection's step may give others their turn.
void Gate::advance(ConnectionId id) {
  for (to_advance_.push_back(id); !to_advance_.empty(); to_advance_.pop_front()) {
    const auto found = lines_.find(to_advance_.front());
    if (found == lines_.end()) continue;
    Line& line = found->second;
    advance_one(found->first, line);
    // A repeat on the next connection must find this one's result.
    if (!line.closed || !line.claim.empty()) continue;
    pass_({found->first, Close{}});
    lines_.erase(found);
  }
}

void Gate::advance_one(ConnectionId id, Line& line) {
  if (line.stage == Stage::passing) pass_held(id, line);
  if (line.stage == Stage::id_busy && ids_.has_turn(id)) {
    line.stage = Stage::looking_up;
    to_look_up_.push_back(id);
  }
  if (line.stage == Stage::user_busy && user_turns_.has_turn(id)) {
    line.stage = Stage::node_busy;
    node_turns_.join(whole_node, id);
  }
  if (line.stage != Stage::node_busy) return;
  if (node_turns_.has_turn(id)) {
    line.stage = Stage::asking;
    to_ask_.push_back(id);
  } else if (failures_in_a_row_ >= failures_in_an_outage) {
    // A back end that hangs would keep it waiting for a timeout per 128 ahead of it. Waiting alone is no failure,
    // though, or a flood of requests would get past the check.
    give_up_turns(id, line);
    fail(id, line);
    pass_held(id, line);
  }
}

// A check waits for the answers to earlier calls: they may hold its id's result, or a ban.
void Gate::pass_held(ConnectionId id, Line& line) {
  while (!line.held.empty()) {
    const auto* request = std::get_if<Request>(&line.held.front().what);
    if (request == nullptr || !needs_check(*request)) {
      pass_first(line);
      continue;
    }
    if (line.unanswered > 0) return;
    line.stage = Stage::id_busy;
    line.claim = line.user + '\n' + request->id;
    return ids_.join(line.claim, id);
  }
}

void Gate::pass_first(Line& line) {
  line.stage = Stage::passing;
  ++line.unanswered;
  pass_(std::move(line.held.front()));
  line.held.pop_front();
}

void Gate::fail(ConnectionId id, Line& line) {
  ++figures_.failures;
  if (settings_.outage_allows) return pass_first(line);
  line.ended = true;
  line.held.clear();
  leave(ids_, std::exchange(line.claim, {}), id);
  pass_({id, Close{Bye{ByeCode::unavailable, "the app cannot check this request just now; try again"}}});
}

void Gate::abandon(ConnectionId id, Line& line) {
  line.held.resize(line.stage == Stage::asking ? 1 : 0);
  if (line.stage == Stage::asking || line.stage == Stage::passing) return;
  leave(ids_, std::exchange(line.claim, {}), id);
  give_up_turns(id, line);
}

void Gate::give_up_turns(ConnectionId id, Line& line) {
  line.stage = Stage::passing;
  leave(user_turns_, line.user, id);
  leave(node_turns_, whole_node, id);
}

void Gate::leave(Turns& turns, const std::string& key, ConnectionId id) {
  if (const std::optional<ConnectionId> next = turns.leave(key, id)) to_advance_.push_back(*next);
}

}  // namespace bida::hooks
