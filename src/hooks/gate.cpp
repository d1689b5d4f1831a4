// How calls wait and take turns. gate_outcomes.cpp acts on what the back end answers.

#include "hooks/gate.hpp"

#include <algorithm>
#include <utility>

#include "chat/tables.hpp"
#include "hooks/check.hpp"

namespace bida::hooks {

using namespace model;
using namespace protocol;

namespace {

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
      log_giving_up_(log, complaint_period),
      ids_(1),
      user_turns_(max_checks_per_user),
      retry_turns_(max_retries_under_way),
      node_turns_(max_checks_under_way) {}

// Calls without an answer do not wait, so events keep flowing. A line stays until its connection has closed.
void Gate::handle(Call call) {
  const ConnectionId id = call.connection;
  if (const auto* open = std::get_if<Open>(&call.what)) {
    if (!open->caller.is_staff())
      lines_.emplace(id, Line{.user = open->caller.user, .device = open->device, .unanswered = 1});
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
  } else if (line.retry && call.may_overtake) {
    return pass_ahead(line, std::move(call));
  } else if (gets_answer(call)) {
    line.held.push_back(std::move(call));
  } else {
    return pass_(std::move(call));
  }
  advance(id);
}

void Gate::observe(Reply& reply) {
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
  // Only overtakers can be unanswered when a checked request goes to the engine, so the next answer is its own.
  if (auto* answer = std::get_if<Answer>(&reply.what); answer != nullptr && line.overtakers > 0) {
    --line.overtakers;
    answer->overtook = true;
  } else if (line.stage == Stage::passing) {
    leave(ids_, std::exchange(line.claim, {}), reply.connection);
  }
  advance(reply.connection);
}

// All reads come before any change, so that one that throws leaves every id waiting.
void Gate::look_up_ids(store::Store& store) {
  std::erase_if(to_look_up_, [&](ConnectionId id) { return !lines_.contains(id) || lines_.at(id).held.empty(); });
  to_look_up_alone_ = std::min(to_look_up_alone_, to_look_up_.size());
  std::vector<bool> have_results(to_look_up_alone_ > 0 ? 1 : to_look_up_.size());
  const auto look_up = [&](store::Source& source, std::size_t /*only*/) {
    for (std::size_t index = 0; index < have_results.size(); ++index) {
      Line& line = lines_.at(to_look_up_[index]);
      auto& request = std::get<Request>(line.held.front().what);
      have_results[index] = chat::find<chat::StoredResult>(source, line.user, request.id).has_value();
      look_up_files(source, request);
    }
  };
  store.read({.run = look_up, .place = store::Readings::Place::owner});
  for (const bool has_result : have_results) end_look_up(has_result);
}

// An id that cannot be looked up is checked like a new one. The engine then meets the damage too, and refuses it.
void Gate::handle_damage() {
  if (to_look_up_alone_ > 0) return end_look_up(false);
  to_look_up_alone_ = to_look_up_.size();
}

void Gate::end_look_up(bool has_result) {
  const ConnectionId id = to_look_up_.front();
  to_look_up_.pop_front();
  if (to_look_up_alone_ > 0) --to_look_up_alone_;
  const auto found = lines_.find(id);
  if (found == lines_.end() || found->second.held.empty()) return;
  Line& line = found->second;
  if (has_result) {
    pass_first(line);
  } else {
    line.stage = Stage::user_busy;
    user_turns_.join(line.user, id);
  }
  advance(id);
}

std::vector<Post> Gate::take_posts(std::uint64_t unix_ms) {
  std::vector<Post> posts;
  for (const ConnectionId id : std::exchange(to_ask_, {})) {
    Line& line = lines_.at(id);
    const Request* control = line.retry && line.retry->control_next ? choose_control(line) : nullptr;
    if (control != nullptr) line.retry->control_under_way = true;
    const Request& request = control != nullptr ? *control : std::get<Request>(line.held.front().what);
    posts.push_back(check_post(id, line.user, request, unix_ms));
    ++figures_.asked;
  }
  return posts;
}

Instant Gate::deadline() const {
  return pausing_.empty() ? never : pausing_.begin()->first;
}

void Gate::handle_time(Instant now) {
  while (deadline() <= now) {
    const ConnectionId id = pausing_.extract(pausing_.begin()).mapped();
    const auto found = lines_.find(id);
    if (found == lines_.end() || found->second.stage != Stage::pausing) continue;
    found->second.stage = Stage::passing;
    advance(id);
  }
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
    line.stage = Stage::retry_busy;
    if (line.retry) retry_turns_.join(whole_node, id);
  }
  if (line.stage == Stage::retry_busy && retry_turns_.has_turn(id)) {
    line.stage = Stage::node_busy;
    node_turns_.join(whole_node, id);
  }
  if (line.stage != Stage::node_busy) return;
  if (node_turns_.has_turn(id)) {
    line.stage = Stage::asking;
    to_ask_.push_back(id);
  } else if (failures_in_a_row_ >= failures_in_an_outage && !retries(line)) {
    // A back end that hangs would keep it waiting for a timeout per 128 ahead of it. Waiting alone is no failure,
    // though, or a flood of requests would get past the check.
    ++figures_.failures;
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
    // A query is never a repeat, even under the id of a write.
    if (std::holds_alternative<Query>(request->action)) {
      line.stage = Stage::user_busy;
      return user_turns_.join(line.user, id);
    }
    line.stage = Stage::id_busy;
    line.claim = line.user + '\n' + request->id;
    return ids_.join(line.claim, id);
  }
}

void Gate::pass_first(Line& line) {
  line.stage = Stage::passing;
  line.retry.reset();
  ++line.unanswered;
  pass_(std::move(line.held.front()));
  line.held.pop_front();
}

void Gate::pass_ahead(Line& line, Call call) {
  ++line.unanswered;
  ++line.overtakers;
  pass_(std::move(call));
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
  leave(retry_turns_, whole_node, id);
  leave(node_turns_, whole_node, id);
}

void Gate::leave(Turns& turns, const std::string& key, ConnectionId id) {
  if (const std::optional<ConnectionId> next = turns.leave(key, id)) to_advance_.push_back(*next);
}

}  // namespace bida::hooks
