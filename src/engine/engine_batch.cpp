// One batch: open its new connections, decide and commit its writes, read for its queries, and answer in order.

#include <algorithm>
#include <map>
#include <utility>

#include "chat/decide.hpp"
#include "engine/engine.hpp"

namespace bida::engine {

using namespace model;
using namespace protocol;

namespace {

constexpr std::size_t calls_per_batch = 16384;
/// Queries, openings and typing hold back the next commit, so a batch takes fewer of them.
constexpr std::size_t reads_per_batch = 256;
constexpr std::uint64_t weight_per_batch = 8 * mib;

const Request* write_in(const Call& call) {
  const auto* request = std::get_if<Request>(&call.what);
  return request != nullptr && std::holds_alternative<Write>(request->action) ? request : nullptr;
}

}  // namespace

void Engine::run_batch(Now now) {
  std::vector<Taken> batch = take_batch(now);
  receipts_.choose(now);
  if (meets_damage([&] { commit_batch(batch, now); })) commit_around_damage(batch, now);

  answer_reads(batch);
  for (Taken& taken : batch) finish(taken, now);
  calls_.free_taken();
}

void Engine::commit_batch(std::vector<Taken>& batch, Now now) {
  receipts_.find(store_);
  std::size_t decided = 0;
  commit(now, [&](chat::State& state) {
    state.expect_writes(batch.size());
    receipts_.settle(state);
    decided = decide_writes(state, batch);
  });
  receipts_.note_commit();
  shorten(batch, decided);
}

void Engine::shorten(std::vector<Taken>& batch, std::size_t count) {
  for (; batch.size() > count; batch.pop_back()) calls_.put_back(*batch.back().call);
}

std::vector<Engine::Taken> Engine::take_batch(Now now) {
  std::vector<Taken> batch;
  std::vector<Opening> openings;
  batch.reserve(std::min(calls_.size(), calls_per_batch));
  for (std::size_t reads = 0; !calls_.empty() && batch.size() < calls_per_batch && reads < reads_per_batch;) {
    Call& call = calls_.take();
    if (write_in(call) == nullptr && !std::holds_alternative<Ack>(call.what)) ++reads;
    if (auto* open = std::get_if<Open>(&call.what)) {
      const auto actor = chat::actor_of(open->caller, open->as);
      // Added before the store is asked anything, so that a failure ends this connection too.
      Connection& added = connections_.add({call.connection, open->caller, actor ? actor->user : "", open->device});
      if (shared() && connections_.of(added.user).size() == 1) bus_->follow(added.user);
      openings.push_back({&added, std::move(*open)});
    } else {
      batch.push_back({&call});
    }
  }
  open_all(openings, now);
  for (Taken& taken : batch) taken.connection = connections_.find(taken.call->connection);
  std::erase_if(batch, [](const Taken& taken) { return taken.connection == nullptr; });
  return batch;
}

void Engine::commit(Now now, const Decide& decide) {
  std::optional<chat::State> state;
  bool has_changes = false;
  store_.transact([&](store::Source& source) {
    decide(state.emplace(source, now.unix_ms, options_.most_unsorted_chats));
    store::Changes changes = state->take_changes();
    has_changes = !changes.empty();
    jobs_.note_commit(changes);
    return changes;
  });
  if (has_changes) ++commits_;
  for (const auto& [user, new_events] : state->changed_inboxes()) {
    for (Connection* connection : connections_.of(user)) {
      connections_.note_own_commit(*connection);
      fresh_events_ += new_events;
    }
    if (shared()) bus_->notify(user);
  }
  for (const std::string& user : state->relations_changed()) relations_changed(user);
}

std::size_t Engine::decide_writes(chat::State& state, std::vector<Taken>& batch) const {
  // Once one of a connection's writes is skipped no later one may be applied, even if the ban is lifted in between.
  std::map<const Connection*, Bye> cut_off;
  std::size_t count = 0;
  for (; count < batch.size() && state.weight() < weight_per_batch; ++count) {
    Taken& taken = batch[count];
    const Request* request = write_in(*taken.call);
    if (request == nullptr) continue;
    const Caller& caller = taken.connection->caller;
    taken.bye.reset();
    if (auto bye = chat::shut_out(caller, state.user(caller.user))) cut_off.emplace(taken.connection, std::move(*bye));
    if (const auto cut = cut_off.find(taken.connection); cut != cut_off.end()) {
      taken.answer.reset();
      taken.bye = cut->second;
    } else if (taken.damaged) {
      taken.answer = chat::refuse_write(state, options_.policy, caller, *request, damaged_error());
    } else {
      taken.answer = chat::decide_write(state, options_.policy, caller, *request, taken.call->rejection);
    }
  }
  return count;
}

void Engine::refuse_unrecorded(Taken& taken) {
  const Request* request = write_in(*taken.call);
  if (request == nullptr) return;
  Error error = damaged_error();
  error.message += ", and it cannot be told whether this id was used before";
  taken.answer = chat::refusal(request->id, error);
}

void Engine::answer_reads(std::vector<Taken>& batch) {
  std::vector<Taken*> asking;
  std::vector<const Taken*> typists;
  bool has_queries = false;
  for (Taken& taken : batch) {
    const auto& what = taken.call->what;
    const bool query = std::holds_alternative<Request>(what) && write_in(*taken.call) == nullptr;
    has_queries = has_queries || query;
    if (query || std::holds_alternative<AskHead>(what)) asking.push_back(&taken);
    if (std::holds_alternative<Typing>(what)) typists.push_back(&taken);
  }
  std::vector<chat::DamagedLasts> lasts(asking.size());
  const auto answer = [&](store::Source& source, std::size_t index) {
    Taken& taken = *asking[index];
    lasts[index].being_read.reset();
    taken.answer.reset();
    const chat::User user = chat::read_user(source, taken.connection->user);
    const auto* request = std::get_if<Request>(&taken.call->what);
    if (request != nullptr) taken.bye = chat::shut_out(taken.connection->caller, user);
    if (taken.bye) return;
    taken.answer = request != nullptr
                       ? chat::answer_query(source, options_.policy, taken.connection->caller, *request, lasts[index])
                       : Answer{};
    taken.answer->head = user.head.pos;
  };
  read_each({.count = asking.size(), .run = answer, .are_heavy = has_queries}, [&](std::size_t index) {
    const auto ask_again = [&] {
      store_.read({.run = [&](store::Source& source, std::size_t) { answer(source, index); }, .may_rehearse = false});
    };
    chat::DamagedLasts& damaged = lasts[index];
    do {
      if (damaged.being_read) damaged.left_out.insert(*damaged.being_read);
      damaged.being_read.reset();
      if (!meets_damage(ask_again)) return;
    } while (damaged.being_read);
    Taken& taken = *asking[index];
    if (const auto* request = std::get_if<Request>(&taken.call->what)) {
      taken.answer = chat::refusal(request->id, damaged_error());
    } else {
      taken.answer.reset();
      taken.bye = damaged_bye();
    }
  });
  // A device that is told of a head waits for the events up to it, whose notice may have been lost.
  for (const Taken* taken : asking) {
    if (shared() && taken->answer && taken->connection->seen_head_pos != taken->answer->head) {
      connections_.note_other_commit(*taken->connection);
    }
  }
  relay_typing(typists);
}

void Engine::finish(Taken& taken, Now now) {
  const ConnectionId id = taken.call->connection;
  const Connection* connection = connections_.find(id);
  if (connection == nullptr) return;
  const auto& what = taken.call->what;
  if (taken.answer) {
    replies_.push_back({id, std::move(*taken.answer)});
  } else if (taken.bye) {
    end(*connection, std::move(*taken.bye));
  } else if (const auto* ack = std::get_if<Ack>(&what)) {
    receipts_.note_ack(connection->user, ack->pos, now);
  } else if (const auto* watch = std::get_if<Watch>(&what)) {
    presence_.watch(id, watch->users, now.steady);
    replies_.push_back({id, Answer{}});
  } else if (const auto* closing = std::get_if<Close>(&what)) {
    if (closing->bye) replies_.push_back({id, *closing->bye});
    close(*connection);
  }
}

}  // namespace bida::engine
