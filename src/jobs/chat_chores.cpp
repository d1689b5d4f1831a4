#include "jobs/chat_chores.hpp"

#include <algorithm>
#include <set>

#include "chat/retention/retention.hpp"

namespace bida::jobs {

namespace {

constexpr std::size_t chores_per_step = 64;
constexpr std::uint64_t weight_of_chores_per_step = protocol::mib;
/// The wall clock may be set meanwhile.
constexpr std::uint64_t longest_chore_wait_ms = 60'000;
constexpr std::chrono::milliseconds pause_after_damage = std::chrono::minutes(20);

}  // namespace

void ChatChores::step(Workspace& workspace, model::Now now) {
  std::optional<std::uint64_t> next_at;
  workspace.commit(now, [&](chat::State& state) { next_at = do_some(state); });
  if (!next_at) {
    due_ = model::never;
  } else {
    const std::uint64_t wait_ms = std::max(*next_at, now.unix_ms) - now.unix_ms;
    due_ = now.steady + std::chrono::milliseconds(std::min(wait_ms, longest_chore_wait_ms));
  }
}

// A chat that is damaged keeps its messages, and is tried again later.
std::optional<std::uint64_t> ChatChores::do_some(chat::State& state) {
  const std::size_t most = caution().items();
  std::size_t done = 0;
  std::set<std::string> chats;
  for (const chat::ChatChore& chore : chat::find_all<chat::ChatChore>(state.committed(), {.limit = chores_per_step})) {
    if (chore.due_at > state.now_ms() && chats.empty()) return chore.due_at;
    const bool is_full = done >= most || state.weight() >= weight_of_chores_per_step;
    // A chat has two chores once one has been put off, and a step must not read what it has changed.
    if (chore.due_at > state.now_ms() || is_full || !chats.insert(chore.chat).second) break;
    if (caution().failures() > 0) {
      state.erase("", chore);
      state.put("",
                chat::ChatChore{state.now_ms() + static_cast<std::uint64_t>(pause_after_damage.count()), chore.chat});
      break;
    }
    done += std::max<std::size_t>(chat::do_chore(state, policy_, chore, most - done), 1);
  }
  return chats.empty() ? std::nullopt : std::optional(state.now_ms());
}

void ChatChores::pass_damage(Workspace& /*workspace*/, const store::Damaged& /*damage*/, model::Now now) {
  if (caution().failures() <= 1) return;
  // It is the queue itself that cannot be read.
  due_ = now.steady + pause_after_damage;
  caution().widen();
}

}  // namespace bida::jobs
