#include "parties/node.hpp"

#include "parties/tokens.hpp"

namespace bida::sim {

Millis millis_of(model::Instant instant) {
  if (instant == model::never) return no_time;
  return std::chrono::ceil<std::chrono::milliseconds>(instant.time_since_epoch()).count();
}

Node::Node(World& world, Oracle& oracle, Database& database, LossyBus::Ends& bus_ends, std::size_t number)
    : world_(world),
      oracle_(oracle),
      database_(database),
      bus_ends_(bus_ends),
      number_(number),
      clock_error_ms_(world.dice.between(-300, 300)),
      start_alarm_(world, [this] { process_ = std::make_unique<Process>(*this); }) {
  start_alarm_.set(world.now());
}

void Node::end_process() {
  if (!process_) return;
  world_.trace("node ", number_, " is down");
  process_->drop_links();
  process_.reset();
  // A single server has its store inside the process.
  if (world_.plan.nodes == 1) database_.lose();
  start_alarm_.set(world_.in(1, 1'500));
}

model::Now Node::now() const {
  auto unix_ms = static_cast<std::uint64_t>(world_.unix_ms() + clock_error_ms_);
  while (oracle_.used_before_rollback(unix_ms)) ++unix_ms;
  return {model::Instant(std::chrono::milliseconds(world_.now())), unix_ms};
}

Process::Process(Node& node)
    : node_(node),
      world_(node.world_),
      referee_(world_, node.oracle_),
      store_(world_, node.database_,
             [this](const store::Changes& changes) { referee_.on_commit(changes, node_.now().unix_ms); }),
      bus_(world_, node.bus_ends_,
           [this](const bus::Notice& notice) {
             if (notice.kind == bus::Notice::Kind::wake) referee_.on_notification(notice.user);
             engine_.hear(notice, node_.now());
             wake_engine(world_.now());
           }),
      engine_(store_, world_.plan.nodes > 1 ? &bus_ : nullptr, world_.plan.engine),
      rate_limiter_(world_.plan.limits()),
      host_{.limits = world_.plan.limits(), .check_token = check_token, .rate_limiter = &rate_limiter_},
      engine_alarm_(world_, [this] { run_engine(); }),
      reply_alarm_(world_, [this] { deliver_replies(); }) {
  wake_engine(world_.now());
}

void Process::wake_engine(Millis time) {
  engine_alarm_.no_later_than(std::max(time, stalled_until_));
}

void Process::run_engine() {
  const bool exiting = world_.now() >= exit_at_;
  try {
    for (model::Call& call : host_.calls) {
      referee_.on_call(call);
      engine_.handle(std::move(call));
    }
    host_.calls.clear();
    engine_.write(node_.now());
    const bool calls_may_wait = store_.met_damage();  // The engine then cuts its batch short.
    collect_replies();
    if (!calls_may_wait) referee_.forget_closed_connections();
    if (exiting) {
      engine_.drain(node_.now());
    } else {
      engine_.read(node_.now());
    }
    collect_replies();
  } catch (const Crash&) {
    return node_.end_process();
  }
  if (exiting) return node_.end_process();
  referee_.check_nobody_is_left_waiting();
  wake_engine(std::min(millis_of(engine_.deadline()), exit_at_));
}

void Process::collect_replies() {
  std::vector<model::Reply> replies = engine_.take_replies();
  referee_.on_replies(replies, store_.take_failed());
  if (replies.empty()) return;
  std::move(replies.begin(), replies.end(), std::back_inserter(replies_));
  reply_alarm_.no_later_than(world_.in(0, 3));
}

void Process::shut_down() {
  for (auto& [id, peer] : peers_) {
    peer.session.end({protocol::ByeCode::shutdown, "the server is stopping"}, node_.now());
    peer.alarm.set(world_.now());
  }
  exit_at_ = std::min(exit_at_, world_.in(1, 100));
  wake_engine(exit_at_);
}

}  // namespace bida::sim
