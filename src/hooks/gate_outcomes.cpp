// What the gate does with the back end's answers, and with checks that fail.

#include <set>
#include <utility>

#include "hooks/check.hpp"
#include "hooks/gate.hpp"

namespace bida::hooks {

using namespace model;
using namespace protocol;
using Evidence = FailingChats::Evidence;

namespace {

/// It never changes, since a stream's writer goes on after a piece with this reason, and stops after any other.
constexpr std::string_view could_not_check = "the app could not check this";

std::string failing_chat_key(const std::string& user, const Call& call) {
  return user + '\n' + checked_chat(std::get<Request>(call.what));
}

const Request* checked_request_in(const Call& call) {
  const auto* request = std::get_if<Request>(&call.what);
  return request != nullptr && needs_check(*request) ? request : nullptr;
}

}  // namespace

void Gate::handle(const Outcome& outcome, Instant now) {
  const ConnectionId id = outcome.ticket;
  Line& line = lines_.at(id);
  if (line.retry && line.retry->control_under_way) {
    handle_control(id, line, outcome);
  } else {
    handle_check(id, line, outcome, now);
  }
  advance(id);
}

void Gate::count_outcome(bool failed) {
  failures_in_a_row_ = failed ? failures_in_a_row_ + 1 : 0;
  if (failed) ++figures_.failures;
  if (failures_in_a_row_ != failures_in_an_outage) return;
  for (const ConnectionId waiting : node_turns_.waiting(whole_node)) to_advance_.push_back(waiting);
}

// The candidates are the first request of each other chat, and then two of the same chat, in case it is the content
// that the back end fails on.
const Request* Gate::choose_control(const Line& line) {
  const std::string failing_chat = checked_chat(std::get<Request>(line.held.front().what));
  std::set<std::string> other_chats;
  std::vector<const Request*> candidates;
  std::vector<const Request*> of_same_chat;
  for (auto call = std::next(line.held.begin()); call != line.held.end(); ++call) {
    const Request* request = checked_request_in(*call);
    if (request == nullptr) continue;
    std::string chat = checked_chat(*request);
    if (chat == failing_chat) {
      of_same_chat.push_back(request);
    } else if (other_chats.insert(std::move(chat)).second) {
      candidates.push_back(request);
    }
  }
  if (!of_same_chat.empty()) candidates.push_back(of_same_chat.back());
  if (of_same_chat.size() > 1) candidates.push_back(of_same_chat.front());
  return candidates.empty() ? nullptr : candidates[line.controls_failed % candidates.size()];
}

// The request itself is asked about next, in the same turn. So if the control was the first check after an outage, the
// request gets its own answer too.
void Gate::handle_control(ConnectionId id, Line& line, const Outcome& outcome) {
  const bool answered = is_ruling(outcome);
  count_outcome(!answered);
  if (!answered) ++line.controls_failed;
  line.retry = Retry{.evidence = answered ? Evidence::control_answered : Evidence::control_failed};
  to_ask_.push_back(id);
}

void Gate::handle_check(ConnectionId id, Line& line, const Outcome& outcome, Instant now) {
  Call& call = line.held.front();
  Ruling ruling = apply_answer(outcome, limits_, std::get<Request>(call.what));
  const bool failed = ruling.kind == Ruling::Kind::failed;
  if (ruling.kind == Ruling::Kind::bad_rewrite) log_bad_rewrite_("a request is rejected: " + ruling.reason, now);
  if (failed) {
    const std::string effect = settings_.outage_allows ? "goes on unchecked: " : "must wait: ";
    log_failure_("a check failed, and its request " + effect + ruling.reason, now);
  } else {
    failing_chats_.note_answer(failing_chat_key(line.user, call));
  }

  give_up_turns(id, line);
  count_outcome(failed);
  if (line.ended) {
    line.held.clear();
    leave(ids_, std::exchange(line.claim, {}), id);
  } else if (failed && retries(line) && std::holds_alternative<Query>(std::get<Request>(call.what).action)) {
    // It is a piece of a stream, and the next one has its text too.
    call.rejection = could_not_check;
    pass_first(line);
  } else if (failed && retries(line)) {
    retry_or_reject(id, line, now);
  } else if (failed) {
    fail(id, line);
  } else {
    if (ruling.kind != Ruling::Kind::allowed) ++figures_.rejected;
    call.rejection = std::move(ruling.reason);
    pass_first(line);
  }
}

void Gate::retry_or_reject(ConnectionId id, Line& line, Instant now) {
  Call& call = line.held.front();
  Evidence evidence = line.retry ? line.retry->evidence : Evidence::none;
  // A request that holds nothing up may as well go on waiting.
  const bool had_no_control = line.retry && line.retry->control_next;
  if (had_no_control && line.held.size() > 1) evidence = Evidence::other_connections;
  const auto advice = failing_chats_.note_failure(failing_chat_key(line.user, call), evidence, !line.retry, now);
  if (advice.reject) {
    log_giving_up_("a request is rejected, because its check keeps failing while the back end answers others", now);
    ++figures_.rejected;
    call.rejection = could_not_check;
    return pass_first(line);
  }
  if (line.closed) return fail(id, line);

  // A device that has reconnected must get its turn at this id, even if the old connection has not closed yet.
  leave(ids_, std::exchange(line.claim, {}), id);
  line.stage = Stage::pausing;
  line.retry = Retry{.control_next = advice.ask_control};
  pausing_.emplace(now + advice.pause, id);

  for (auto held = line.held.begin(); held != line.held.end();) {
    if (held->may_overtake) {
      pass_ahead(line, std::move(*held));
      held = line.held.erase(held);
    } else {
      ++held;
    }
  }
}

void Gate::fail(ConnectionId id, Line& line) {
  if (settings_.outage_allows) return pass_first(line);
  line.ended = true;
  line.held.clear();
  leave(ids_, std::exchange(line.claim, {}), id);
  pass_({id, Close{Bye{ByeCode::unavailable, "the app cannot check this request just now; try again"}}});
}

}  // namespace bida::hooks
