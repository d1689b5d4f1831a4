#include "store/local/hook_queues.hpp"

#include <algorithm>

#include "store/local/keys.hpp"

namespace bida::store {

using namespace model;

namespace {

std::string queue_prefix(HookQueue queue) {
  return key(Table::hook, std::string(1, static_cast<char>(queue)));
}

std::string place_in_queue(const HookKey& hook) {
  return ordered(hook.time_ms) + ordered(hook.number);
}

std::string hook_row(const HookKey& hook) {
  return queue_prefix(hook.queue) + place_in_queue(hook);
}

Hook read_hook(HookQueue queue, std::string_view place, std::string_view bytes) {
  Hook hook = decode<Hook>(bytes);
  Decoder in(place);
  hook.key = {queue, in.ordered(), in.ordered()};
  return hook;
}

}  // namespace

void HookQueues::edit(Edits& edits, const Changes& changes, std::uint64_t& last_number) {
  if (changes.hooks.empty() && changes.finished_hooks.empty()) return;
  std::uint64_t count = backlog();
  for (const HookKey& finished : changes.finished_hooks) {
    const std::string row = hook_row(finished);
    if (!index_.get(row)) continue;
    edits.erase(row);
    if (finished.queue != HookQueue::reminders) --count;
  }
  for (const Hook& hook : changes.hooks) {
    const HookKey added{hook.key.queue, hook.key.time_ms, ++last_number};
    edits.insert(hook_row(added), encode(hook));
    if (added.queue != HookQueue::reminders) ++count;
    const auto floor = floors_.find(added.queue);
    if (floor != floors_.end()) floor->second = std::min(floor->second.value_or(added), added);
  }
  edits.put(key(Table::meta, hook_backlog_name), ordered(count));
}

std::vector<Hook> HookQueues::first(HookQueue queue, std::uint64_t until_ms, std::size_t limit) {
  std::optional<HookKey>& floor = floors_.try_emplace(queue, HookKey{queue}).first->second;
  std::vector<Hook> found;
  if (!floor || floor->time_ms > until_ms || limit == 0) return found;
  std::optional<HookKey> lowest;
  const auto visit = [&](std::string_view place, std::string_view bytes) {
    Hook hook = read_hook(queue, place, bytes);
    if (!lowest) lowest = hook.key;
    if (hook.key.time_ms > until_ms) return false;
    found.push_back(std::move(hook));
    return found.size() < limit;
  };
  index_.scan(queue_prefix(queue), place_in_queue(*floor), visit, AtDamage::pass_over);
  floor = lowest;
  return found;
}

void HookQueues::for_each(const std::function<void(Hook)>& visit) {
  for (const HookQueue queue : {HookQueue::fresh, HookQueue::reminders, HookQueue::retries, HookQueue::postponed}) {
    index_.scan(queue_prefix(queue), {}, [&](std::string_view place, std::string_view bytes) {
      visit(read_hook(queue, place, bytes));
      return true;
    });
  }
}

std::uint64_t HookQueues::backlog() {
  const auto count = index_.get(key(Table::meta, hook_backlog_name));
  return count ? Decoder(*count).ordered() : 0;
}

}  // namespace bida::store
