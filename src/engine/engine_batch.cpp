// One batch: open its new connections, decide and commit its writes, read for its queries, and answer in order.

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "chat/decide.hpp"
#include "chat/request_hash.hpp"
#include "chat/touches.hpp"
#include "engine/engine.hpp"

namespace bida::engine {

using namespace model;
using namespace protocol;
using store::Want;

namespace {

constexpr std::size_t calls_per_batch = 16384;
/// Queries, openings and typing hold back the next commit, so a batch takes fewer of them.
constexpr std::size_t reads_per_batch = 256;
constexpr std::uint64_t weight_per_batch = 8 * mib;

const Request* write_in(const Call& call) {
  const auto* request = std::get_if<Request>(&call.what);
  return request != nullptr && std::holds_alternative<Write>(request->action) ? request : nullptr;
}

/// Stores the refusal like any other, so that a repeat after a repair cannot overtake the sender's later writes.
Answer refuse_damaged(chat::State& state, const chat::Policy& policy, const Caller& caller, const Request& request) {
  const auto actor = chat::actor_of(caller, request.as);
  if (!actor || state.verdict(actor->user, request.id)) return chat::decide_write(state, policy, caller, request);
  const Error error = damaged_error();
  const RequestHash hash = chat::hash_request(state.committed().hash_key(), request.canonical);
  state.add_verdict(actor->user, request.id, {hash, error.code, error.message});
  return chat::refusal(request.id, error);
}

}  // namespace

// Deletion and retention touch what they find. Where that takes locks they commit apart, so that a batch's own locks
// are all known beforehand and are taken in order.
void Engine::run_batch(Now now) {
  const bool chores = upkeep_.has_chores(now);
  const auto commit_chores = [&] { transact({}, now, [&](chat::State& state) { upkeep_.do_chores(state, now); }); };
  if (chores && shared() && meets_damage(commit_chores)) commit_upkeep_apart(now);

  std::vector<Taken> batch = take_batch(now);
  upkeep_.choose_acks(now);
  if (meets_damage([&] { commit_batch(batch, chores && !shared(), now); })) commit_around_damage(batch, now);

  answer_reads(batch);
  for (Taken& taken : batch) finish(taken, now);
  calls_.free_taken();
}

void Engine::commit_batch(std::vector<Taken>& batch, bool with_chores, Now now) {
  Touches touches;
  if (shared()) {
    upkeep_.add_touches(store_, touches);
    for (const Taken& taken : batch) {
      const Request* request = write_in(*taken.call);
      if (request == nullptr || taken.damaged) continue;
      chat::add_touches(touches, options_.policy, taken.connection->caller, *request);
    }
  }
  std::size_t decided = 0;
  transact(touches, now, [&](chat::State& state) {
    if (with_chores) upkeep_.do_chores(state, now);
    upkeep_.settle_acks(state);
    decided = decide_writes(state, batch);
  });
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

void Engine::transact(const Touches& touches, Now now, const std::function<void(chat::State&)>& decide) {
  std::set<std::string> relations;
  const Changes changes = store_.transact(touches, [&](Source& source) {
    chat::State state(source, now.unix_ms);
    decide(state);
    relations = state.relations_changed();
    return state.take_changes();
  });
  if (!changes.empty()) ++commits_;
  upkeep_.note_commit(changes, now);
  notify(changes);
  for (const std::string& user : relations) relations_changed(user);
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
    if (auto bye = chat::shut_out(caller, state.user(caller.user))) cut_off.emplace(taken.connection, std::move(*bye));
    if (const auto cut = cut_off.find(taken.connection); cut != cut_off.end()) {
      taken.answer.reset();
      taken.bye = cut->second;
    } else if (taken.damaged) {
      taken.answer = refuse_damaged(state, options_.policy, caller, *request);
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
  for (Taken& taken : batch) {
    const auto& what = taken.call->what;
    const bool query = std::holds_alternative<Request>(what) && write_in(*taken.call) == nullptr;
    if (query || std::holds_alternative<AskHead>(what)) asking.push_back(&taken);
    if (std::holds_alternative<Typing>(what)) typists.push_back(&taken);
  }
  const auto want_of = [&](std::size_t index) {
    const bool query = std::holds_alternative<Request>(asking[index]->call->what);
    return Want{query ? Want::Kind::query : Want::Kind::user, asking[index]->connection->user};
  };
  std::vector<chat::DamagedLasts> lasts(asking.size());
  const auto answer = [&](Source& source, std::size_t index) {
    Taken& taken = *asking[index];
    lasts[index].being_read.reset();
    const User user = source.user(taken.connection->user);
    const auto* request = std::get_if<Request>(&taken.call->what);
    if (request != nullptr) taken.bye = chat::shut_out(taken.connection->caller, user);
    if (taken.bye) return;
    taken.answer = request != nullptr
                       ? chat::answer_query(source, options_.policy, taken.connection->caller, *request, lasts[index])
                       : Answer{};
    taken.answer->head = user.head.pos;
  };
  read_each(asking.size(), want_of, answer, [&](std::size_t index) {
    const auto ask_again = [&] {
      store_.read(
          1, [&](std::size_t) { return want_of(index); }, [&](Source& source, std::size_t) { answer(source, index); });
    };
    while (lasts[index].being_read) {
      lasts[index].left_out.insert(*std::exchange(lasts[index].being_read, std::nullopt));
      if (!meets_damage(ask_again)) return;
    }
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
      connections_.look_again(*taken->connection);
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
    upkeep_.note_ack(connection->user, ack->pos, now);
  } else if (const auto* watch = std::get_if<Watch>(&what)) {
    presence_.watch(id, watch->users, now.steady);
    replies_.push_back({id, Answer{}});
  } else if (const auto* closing = std::get_if<Close>(&what)) {
    if (closing->bye) replies_.push_back({id, *closing->bye});
    close(*connection);
  }
}

void Engine::notify(const Changes& changes) {
  for (const Changes::OfUser& user : changes.users) {
    const bool may_be_shut_out = user.record.banned || user.record.deleting;
    if (user.events.empty() && !may_be_shut_out && user.record.floor.pos == user.old_floor_pos) continue;
    for (Connection* connection : connections_.of(user.id)) {
      connections_.note_own_commit(*connection);
      fresh_events_ += user.events.size();
    }
    if (shared()) bus_->notify(user.id);
  }
}

}  // namespace bida::engine
