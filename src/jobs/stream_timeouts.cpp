#include "jobs/stream_timeouts.hpp"

#include <algorithm>
#include <utility>

#include "chat/streams/streams.hpp"

namespace bida::jobs {

using namespace model;
using std::chrono::milliseconds;

namespace {

constexpr std::uint64_t weight_of_checks_per_step = 512 * protocol::kib;
constexpr std::uint64_t steps_per_timeout = 30;

}  // namespace

void StreamTimeouts::note_piece(const chat::OpenStream& stream, Now now) {
  if (now.unix_ms >= stream.heard_at + chat::stream_renewal_ms(policy_.limits))
    to_renew_.emplace(stream.id, stream.chat);
}

// A new check is due after all that it knows of.
void StreamTimeouts::wake() {
  if (checks_due_ == never) checks_due_ = earliest_check_;
}

void StreamTimeouts::restart() {
  to_renew_.clear();
  has_waited_ = false;
  checks_due_ = Instant();
}

void StreamTimeouts::step(Workspace& workspace, Now now) {
  const milliseconds timeout(policy_.limits.stream_timeout_ms);
  if (!std::exchange(has_waited_, true)) checks_due_ = earliest_check_ = now.steady + timeout;
  if (!to_renew_.empty()) return renew(workspace, now);
  if (now.steady < checks_due_) return;

  std::optional<std::uint64_t> next_at;
  workspace.commit(now, [&](chat::State& state) { next_at = check_some(state); });
  earliest_check_ = now.steady + timeout / steps_per_timeout;
  if (!next_at) {
    checks_due_ = never;
  } else if (*next_at > now.unix_ms) {
    // The wall clock may be set back meanwhile, or be another engine's.
    const milliseconds wait(std::min(*next_at - now.unix_ms, policy_.limits.stream_timeout_ms));
    checks_due_ = std::max(earliest_check_, now.steady + wait);
  }
}

void StreamTimeouts::renew(Workspace& workspace, Now now) {
  const auto end =
      std::next(to_renew_.begin(),
                std::min<std::ptrdiff_t>(std::ssize(to_renew_), static_cast<std::ptrdiff_t>(caution().items())));
  workspace.commit(now, [&](chat::State& state) {
    for (auto stream = to_renew_.begin(); stream != end; ++stream)
      chat::renew_stream(state, stream->second, stream->first);
  });
  to_renew_.erase(to_renew_.begin(), end);
}

// A stream whose chat is damaged loses its check, and stays as it is until its writer closes it.
std::optional<std::uint64_t> StreamTimeouts::check_some(chat::State& state) {
  const auto checks = chat::find_all<chat::StreamCheck>(state.committed(), {.limit = caution().items() + 1});
  std::optional<std::uint64_t> next_at;
  const auto note = [&](std::uint64_t at) { next_at = std::min(at, next_at.value_or(at)); };
  for (std::size_t index = 0; index < checks.size(); ++index) {
    const chat::StreamCheck& check = checks[index];
    // One that is so far off was made under a longer timeout.
    const bool is_due =
        check.due_at <= state.now_ms() || check.due_at > state.now_ms() + 2 * policy_.limits.stream_timeout_ms;
    if (!is_due || index == caution().items() || state.weight() > weight_of_checks_per_step) {
      note(check.due_at);
      break;
    }
    if (caution().failures() > 0) {
      state.erase("", check);
    } else if (const auto put_off_to = chat::check_stream(state, policy_, check)) {
      note(*put_off_to);
    }
  }
  return next_at;
}

void StreamTimeouts::pass_damage(Workspace& /*workspace*/, const store::Damaged& /*damage*/, Now now) {
  if (caution().failures() > 0 && !to_renew_.empty()) {
    to_renew_.erase(to_renew_.begin());
    caution().widen();
  } else if (caution().failures() > 1) {
    // It is the queue itself that cannot be read.
    checks_due_ = now.steady + milliseconds(policy_.limits.stream_timeout_ms);
    caution().widen();
  }
}

}  // namespace bida::jobs
