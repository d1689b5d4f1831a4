// The commits that forward large groups' logs to their members' inboxes.

#include <algorithm>

#include "engine/engine.hpp"

namespace bida::engine {

using namespace model;

void Engine::forward(Now now) {
  attachments_.start_passes(now.steady);
  if (attachments_.has_work()) forward_to_attached(now);
  if (!lagging_.empty()) forward_for_readings(now);
}

// No other engine need be told. One that has these users' connections is going through the same members.
void Engine::forward_to_attached(Now now) {
  attachments_.pause_busy([&](const std::string& user) {
    return std::ranges::any_of(connections_.of(user), [](const Connection* one) { return one->fetch.has_value(); });
  });
  const auto decide = [&](chat::State& state) { attachments_.forward(state); };
  if (keeps_meeting_damage([&] { stage(now, decide, Notify::nobody); })) return attachments_.note_damage();
  start_syncs();
  for (const std::string& user : attachments_.note_commit(now.steady)) {
    if (shared()) wake(user);
  }
}

// Each reading runs within the commit that forwards to its user. On a later snapshot a busy group would be ahead again,
// and the answer would show events that its `head` does not count.
void Engine::forward_for_readings(Now now) {
  std::size_t count = 0;
  const auto decide = [&](chat::State& state) {
    std::uint64_t answer_bytes = 0;
    const std::size_t most = std::min(lagging_.size(), lagging_caution_.items());
    for (count = 0; count < most && state.weight() + answer_bytes < turns_.weight_per_turn(); ++count) {
      if (connections_.find(lagging_[count].connection) == nullptr) continue;
      answer_bytes += run_within(state, options_.policy, lagging_[count]);
    }
  };
  if (keeps_meeting_damage([&] { commit(now, decide); })) {
    lagging_caution_.narrow(std::min(lagging_.size(), lagging_caution_.items()));
    if (lagging_caution_.failures() == 0) return;
    if (std::visit([](auto& kind) { return kind.pass_damage(); }, lagging_.front().what)) return;
    // It has its outcome now.
    lagging_.front().was_forwarded_for = true;
    count = 1;
  }
  lagging_caution_.widen();
  for (; count > 0; --count, lagging_.pop_front()) {
    Reading& reading = lagging_.front();
    Connection* connection = connections_.find(reading.connection);
    if (connection == nullptr) continue;
    rest_on_staged(*connection);
    if (needs_another_snapshot(reading)) {
      reading.was_forwarded_for = true;
      lanes_.add(Lane::query, std::move(reading), connection->mark);
    } else {
      end_reading(*connection, reading, now);
    }
  }
}

}  // namespace bida::engine
