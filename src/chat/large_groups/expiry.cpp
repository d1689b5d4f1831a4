#include <algorithm>

#include "chat/large_groups/log.hpp"

namespace bida::chat {

namespace {

constexpr std::uint64_t entries_per_expiry = 4096;

/// The last entry of a bounded run above `after_index` that ends at or before `last_index`, and is all from before
/// `time_ms`.
std::uint64_t last_entry_before(State& state, const ChatState& group, std::uint64_t after_index,
                                std::uint64_t last_index, std::uint64_t time_ms) {
  const std::uint64_t count = std::min(last_index - after_index, entries_per_expiry);
  std::uint64_t found = after_index;
  for_each<LogEntry>(state.committed(), entries_after(group.record->number, after_index, count),
                     [&](const LogEntry& entry) {
                       if (entry.at < time_ms) found = entry.index;
                       return entry.at < time_ms;
                     });
  return found;
}

}  // namespace

bool expire_entries(State& state, ChatState& group, std::uint64_t expired_ms, std::uint64_t dropped_ms) {
  GroupLog& log = *group.record->log;
  const GroupLog before = log;
  log.expired = last_entry_before(state, group, log.expired, log.last, expired_ms);
  state.drop_entries(group.record->number, log, last_entry_before(state, group, log.floor, log.expired, dropped_ms));
  return log.expired - before.expired < entries_per_expiry && log.floor - before.floor < entries_per_expiry;
}

bool drop_deleted_logs(State& state, std::uint64_t dropped_ms) {
  for (DeletedLog& deleted : state.find_all<DeletedLog>("")) {
    GroupLog log = deleted.log.value_or(GroupLog());
    if (log.last_at >= dropped_ms) continue;
    state.drop_entries(deleted.chat_number, log, std::min(log.last, log.floor + entries_per_expiry));
    if (log.floor == log.last) {
      state.erase("", deleted);
    } else {
      state.put("", DeletedLog{deleted.chat_number, log});
    }
    return false;
  }
  return true;
}

}  // namespace bida::chat
