#include "hooks/dispatcher.hpp"

#include <algorithm>
#include <utility>

namespace bida::hooks {

using namespace chat;
using namespace model;
using namespace std::chrono_literals;

namespace {

constexpr auto claim_period = 1s;
/// On a single machine each commit is a sync that chat waits for.
constexpr auto commit_period = 250ms;
constexpr std::size_t finished_per_commit = 2048;
/// Loading reads again those in memory, and counting may read them all. So both slow down as the backlog grows.
constexpr auto load_period = 50ms;
constexpr auto load_period_per_hook = 100us;
constexpr auto stock_period = 1s;
constexpr auto stock_period_per_hook = 10us;

}  // namespace

Dispatcher::Dispatcher(const Settings& settings, WebhookFigures& figures, const Log& log)
    : Job(1),
      settings_(settings),
      figures_(figures),
      log_(log),
      log_failure_(log, complaint_period),
      log_setting_aside_(log, 1s),
      log_damage_(log, complaint_period) {}

void Dispatcher::step(jobs::Workspace& workspace, Now now) {
  store::Store& store = workspace.store();
  if (now.steady >= stock_due_) take_stock(store, now);
  if (!claimed_ && now.steady >= claim_due_) {
    claimed_ = store.claim(Hook::table);
    claim_due_ = now.steady + claim_period;
    if (claimed_) store.read_once([&](store::Source& source) { rounds_.load(source); });
  }
  if (!claimed_) return;
  if (now.steady >= commit_due_ || finished_.size() >= finished_per_commit) {
    commit_due_ = now.steady + commit_period;
    remind(store, now);
    commit(workspace, now);
    load(store, HookQueue::retries, Schedule::max_retries, now);
  }
  if (now.steady >= load_due()) {
    loaded_at_ = now.steady;
    unloaded_.clear();
    load(store, HookQueue::fresh, Schedule::max_fresh, now);
    for (const Hook& hook : schedule_.expire(expired_before_ms(now))) drop(hook);
  }
  more_to_start_ = false;
  const std::vector<Hook> hooks = schedule_.start(now.steady);
  if (!hooks.empty()) make_posts(store, hooks, now);
}

// The schedule's own pauses are whole seconds, so the commit period is fine enough for them.
Instant Dispatcher::due() const {
  if (!claimed_) return std::min(claim_due_, stock_due_);
  return more_to_start_ ? Instant() : std::min({commit_due_, load_due(), stock_due_});
}

Instant Dispatcher::load_due() const {
  return loaded_at_ + load_period + load_period_per_hook * static_cast<std::int64_t>(schedule_.size());
}

void Dispatcher::take_stock(store::Store& store, Now now) {
  std::uint64_t backlog = 0;
  for (const HookQueue queue : {HookQueue::fresh, HookQueue::retries, HookQueue::postponed}) {
    backlog += store.queue_length(Hook::table, owner_of(queue));
  }
  figures_.backlog = backlog;
  stock_due_ = now.steady + stock_period + stock_period_per_hook * static_cast<std::int64_t>(backlog);
  if (drops_to_log_ == 0) return;
  log_("webhooks dropped, because they could not be delivered within --webhook-retention: " +
       std::to_string(drops_to_log_));
  drops_to_log_ = 0;
}

void Dispatcher::load(store::Store& store, HookQueue queue, std::size_t limit, Now now) {
  std::vector<Hook> hooks = first_of(store, queue, now.unix_ms, limit);
  if (queue == HookQueue::fresh) schedule_.set_crowded(hooks.size() == limit);
  for (Hook& hook : hooks) {
    if (!finished_.contains(hook.key.number)) schedule_.add(std::move(hook), now.steady);
  }
}

void Dispatcher::make_posts(store::Store& store, std::span<const Hook> hooks, Now now) {
  std::vector<std::optional<std::string>> bodies;
  try {
    store.read_once([&](store::Source& source) { bodies = webhook_bodies(source, hooks); });
  } catch (const store::Damaged& damage) {
    if (hooks.size() > 1) {
      for (const Hook& hook : hooks) make_posts(store, {&hook, 1}, now);
      return;
    }
    // It goes out if the data is repaired within the retention.
    Hook hook = hooks.front();
    ++hook.refusals;
    schedule_.withdraw(hook.key.number);
    set_aside(std::move(hook), damage.what(), now);
    more_to_start_ = true;
    return;
  }
  for (std::size_t index = 0; index < hooks.size(); ++index) {
    const Hook& hook = hooks[index];
    if (std::optional<std::string>& body = bodies[index]) {
      posts_.push_back({hook.key.number, webhook_id(hook), std::move(*body)});
    } else {
      schedule_.withdraw(hook.key.number);
      finish(hook);
      more_to_start_ = true;
    }
  }
}

void Dispatcher::handle(const Outcome& outcome, Now now) {
  more_to_start_ = true;
  if (outcome.accepted()) {
    ++figures_.delivered;
  } else {
    ++figures_.failures;
    log_failure_("a webhook failed, and will be sent again: " + outcome.trouble(), now.steady);
  }
  std::optional<Schedule::Departure> departure = schedule_.handle(outcome, now.steady);
  if (!departure) return;
  if (departure->set_aside) {
    set_aside(std::move(departure->hook), outcome.trouble(), now);
  } else {
    finish(departure->hook);
  }
}

void Dispatcher::set_aside(Hook hook, const std::string& cause, Now now) {
  finish(hook);
  const Duration time = time_aside(hook);
  log_setting_aside_("webhook " + webhook_id(hook) + " is set aside for " + std::to_string(time / 1s) + " s, after " +
                         std::to_string(hook.refusals) + " failures: " + cause,
                     now.steady);
  hook.key = {HookQueue::retries, now.unix_ms + static_cast<std::uint64_t>(time / 1ms)};
  added_.push_back(std::move(hook));
}

void Dispatcher::finish(const Hook& hook) {
  finished_.emplace(hook.key.number, hook.key);
}

void Dispatcher::drop(const Hook& hook) {
  finish(hook);
  ++figures_.dropped;
  ++drops_to_log_;
}

void Dispatcher::commit(jobs::Workspace& workspace, Now now) {
  if (finished_.empty() && !rounds_.has_changes()) return;
  workspace.commit(now, [&](chat::State& state) {
    for (const auto& [number, key] : finished_) state.erase(owner_of(key.queue), Hook{key});
    for (const Hook& hook : added_) state.enqueue(owner_of(hook.key.queue), hook);
    rounds_.save(state);
  });
  rounds_.note_saved();
  added_.clear();
  finished_.clear();
}

// Always from the queue's start: in a cluster, numbers are not given out in the order of commits, so a cursor would
// skip some.
std::vector<Hook> Dispatcher::first_of(store::Store& store, HookQueue queue, std::uint64_t until_ms,
                                       std::size_t limit) {
  std::vector<Hook> hooks;
  store.read_once([&](store::Source& source) {
    hooks = find_all<Hook>(source, {.owner = owner_of(queue), .to = store::ordered(until_ms + 1), .limit = limit});
  });
  for (Hook& hook : hooks) hook.key.queue = queue;
  return hooks;
}

}  // namespace bida::hooks
