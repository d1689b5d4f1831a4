#include "jobs/file_sweep.hpp"

#include "chat/files/uploads.hpp"

namespace bida::jobs {

using chat::FileChore;

namespace {

/// Any node may add a chore, so the queue is polled.
constexpr std::chrono::seconds chore_poll_period(1);
constexpr std::uint64_t failed_erasure_pause_ms = 2'000;
constexpr std::uint64_t damaged_file_pause_ms = 86'400'000;
/// Bytes are written only just after their file's row was seen, and no write takes this long.
constexpr std::uint64_t second_erasure_after_ms = 900'000;

}  // namespace

void FileSweep::step(Workspace& workspace, model::Now now) {
  std::vector<FileChore> chores;
  workspace.commit(now, [&](chat::State& state) { chores = take_chores(state); });
  bool has_advanced =
      std::erase_if(chores, [](const FileChore& chore) { return chore.kind == FileChore::Kind::expire; }) > 0;
  // A backup that begins after this question no longer sees these files.
  if (!chores.empty()) has_advanced = bytes_.may_erase() && erase_bytes(workspace, chores, now);
  due_ = has_advanced ? now.steady : now.steady + chore_poll_period;
}

std::vector<FileChore> FileSweep::take_chores(chat::State& state) {
  std::vector<FileChore> chores;
  chat::for_each<FileChore>(state.committed(), {.limit = caution().items()}, [&](const FileChore& chore) {
    const bool is_due = chore.due_at <= state.now_ms();
    if (is_due) chores.push_back(chore);
    return is_due;
  });
  for (const FileChore& chore : chores) {
    if (chore.kind != FileChore::Kind::expire) continue;
    state.erase("", chore);
    if (caution().failures() == 0) {
      chat::expire_upload(state, chore.file);
    } else {
      state.put("", FileChore{state.now_ms() + damaged_file_pause_ms, chore.file, chore.kind});
    }
  }
  return chores;
}

// One that fails goes behind the others, so that it cannot hold them up for good.
bool FileSweep::erase_bytes(Workspace& workspace, const std::vector<FileChore>& erasures, model::Now now) {
  std::size_t done = 0;
  while (done < erasures.size() && bytes_.erase(erasures[done].file)) ++done;
  workspace.commit(now, [&](chat::State& state) {
    for (std::size_t index = 0; index < erasures.size() && index <= done; ++index) {
      const FileChore& chore = erasures[index];
      state.erase("", chore);
      if (index == done) {
        state.put("", FileChore{state.now_ms() + failed_erasure_pause_ms, chore.file, chore.kind});
      } else if (chore.kind == FileChore::Kind::erase) {
        state.put("", FileChore{state.now_ms() + second_erasure_after_ms, chore.file, FileChore::Kind::erase_again});
      }
    }
  });
  return done == erasures.size();
}

void FileSweep::pass_damage(Workspace& /*workspace*/, const store::Damaged& damage, model::Now /*now*/) {
  // It is the queue itself that cannot be read.
  if (caution().failures() <= 1) return;
  caution().widen();
  throw damage;
}

}  // namespace bida::jobs
