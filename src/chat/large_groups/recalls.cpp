#include "chat/large_groups/recalls.hpp"

namespace bida::chat {

namespace {

std::uint64_t lowest_bit(std::uint64_t number) {
  return number & (~number + 1);
}

std::uint64_t recalls_at_node(State& state, const ChatState& group, std::uint64_t node) {
  return state.find<RecallCount>(group.key, store::ordered(node)).value_or(RecallCount()).recalled;
}

/// Counts wrap around, so one that is below 0 still gives the right sums.
void add_to_count(State& state, const ChatState& group, std::uint64_t seq, std::int64_t change) {
  for (std::uint64_t node = seq; node > 0; node -= lowest_bit(node)) {
    const RecallCount count{node, recalls_at_node(state, group, node) + static_cast<std::uint64_t>(change)};
    if (count.recalled == 0) {
      state.erase(group.key, count);
    } else {
      state.put(group.key, count);
    }
  }
}

}  // namespace

void count_recall(State& state, ChatState& group, std::uint64_t seq) {
  ++group.record->log->recalls;
  add_to_count(state, group, seq, 1);
}

// The chat's floor is about to count it. A recalled message must count as it did before: once, or not at all if it was
// recalled before the group became large.
void count_expiry(State& state, ChatState& group, const Message& message) {
  ++group.record->log->recalls;
  if (message.recalled) add_to_count(state, group, message.seq, -1);
}

std::uint64_t recalls_above(State& state, const ChatState& group, std::uint64_t seq) {
  std::uint64_t count = std::max(group.record->floor, seq) - seq;
  if (group.record->log->recalls == 0) return count;
  for (std::uint64_t node = seq + 1; node <= group.record->last_seq; node += lowest_bit(node)) {
    count += recalls_at_node(state, group, node);
  }
  return count;
}

}  // namespace bida::chat
