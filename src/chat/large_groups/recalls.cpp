#include "chat/large_groups/recalls.hpp"

namespace bida::chat {

namespace {

std::uint64_t lowest_bit(std::uint64_t number) {
  return number & (~number + 1);
}

std::uint64_t recalls_at_node(State& state, const ChatState& group, std::uint64_t node) {
  return state.find<RecallCount>(group.key, store::ordered(node)).value_or(RecallCount()).recalled;
}

}  // namespace

void count_recall(State& state, ChatState& group, std::uint64_t seq) {
  ++group.record->log->recalls;
  for (std::uint64_t node = seq; node > 0; node -= lowest_bit(node)) {
    state.put(group.key, RecallCount{node, recalls_at_node(state, group, node) + 1});
  }
}

std::uint64_t recalls_above(State& state, const ChatState& group, std::uint64_t seq) {
  if (group.record->log->recalls == 0) return 0;
  std::uint64_t count = 0;
  for (std::uint64_t node = seq + 1; node <= group.record->last_seq; node += lowest_bit(node)) {
    count += recalls_at_node(state, group, node);
  }
  return count;
}

}  // namespace bida::chat
