// Checkpoints and compactions run at a lower priority, so on a busy core commits can outrun them. Left alone, commits
// would then stop for seconds, once the journal is full. So each commit first pauses a little, and the more the further
// that work lags. The pauses give it the core.
#pragma once

#include <chrono>
#include <cstdint>

namespace bida::store {

/// From this many unmerged tables on, commits are slowed.
inline constexpr int unmerged_tables_to_brake = 20;
/// At this many, a checkpoint waits.
inline constexpr int most_unmerged_tables = 44;

struct Backlog {
  /// How many bytes of records the latest checkpoint covers. The next is likely to be due after as many.
  std::uint64_t checkpoint_bytes = 0;
  /// The bytes of records since that one began, or 0 if it is done.
  std::uint64_t bytes_behind_checkpoint = 0;
  /// 0 if waiting would not make them fewer.
  int unmerged_tables = 0;
};

/// How long a record of that size waits for each of the two.
struct Pauses {
  std::chrono::microseconds for_checkpoint{};
  std::chrono::microseconds for_compactions{};
};

inline constexpr std::chrono::milliseconds longest_pause(250);

/// Together they are at most `longest_pause`.
Pauses pauses_before(std::uint64_t record_bytes, const Backlog& backlog);

}  // namespace bida::store
