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
constexpr std::chrono::seconds whole_scan_period(2);
constexpr std::chrono::milliseconds pause_after_damage = std::chrono::minutes(20);

}  // namespace

void ChatChores::step(Workspace& workspace, model::Now now) {
  if (now.steady >= whole_scan_due_ || now.unix_ms < done_to_) done_to_ = 0;
  const bool is_whole_scan = done_to_ == 0;
  Progress progress;
  workspace.commit(now, [&](chat::State& state) { progress = do_some(state); });
  done_to_ = progress.done_to;
  if (is_whole_scan) whole_scan_due_ = now.steady + whole_scan_period;
  if (progress.was_full) rests_until_ = now.steady + full_step_period_;
  due_ = is_whole_scan ? model::never : whole_scan_due_;
  if (!progress.next_at) return;
  const std::uint64_t wait_ms = std::max(*progress.next_at, now.unix_ms) - now.unix_ms;
  due_ = std::min(due_, now.steady + std::chrono::milliseconds(std::min(wait_ms, longest_chore_wait_ms)));
}

// A chat that is damaged keeps its messages, and is tried again later.
ChatChores::Progress ChatChores::do_some(chat::State& state) {
  const std::size_t most = caution().items();
  const store::Range first_chores{.from = chat::item_of(chat::ChatChore{done_to_}), .limit = chores_per_step};
  Progress progress{.done_to = state.now_ms()};
  std::size_t done = 0;
  std::set<std::string> chats;
  for (const chat::ChatChore& chore : chat::find_all<chat::ChatChore>(state.committed(), first_chores)) {
    progress.next_at = chats.empty() ? chore.due_at : state.now_ms();
    // A chat has two chores once one has been put off, and a step must not read what it has changed.
    if (chore.due_at > state.now_ms() || !chats.insert(chore.chat).second) break;
    progress.done_to = chore.due_at;
    if (caution().failures() > 0) {
      state.erase("", chore);
      state.put("",
                chat::ChatChore{state.now_ms() + static_cast<std::uint64_t>(pause_after_damage.count()), chore.chat});
      break;
    }
    done += std::max<std::size_t>(chat::do_chore(state, policy_, chore, most - done), 1);
    progress.was_full = done >= most || state.weight() >= weight_of_chores_per_step;
    if (progress.was_full) break;
  }
  return progress;
}

void ChatChores::pass_damage(Workspace& /*workspace*/, const store::Damaged& /*damage*/, model::Now now) {
  if (caution().failures() <= 1) return;
  // It is the queue itself that cannot be read.
  due_ = now.steady + pause_after_damage;
  caution().widen();
}

}  // namespace bida::jobs
