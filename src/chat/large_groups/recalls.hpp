#pragma once

// How many of a large group's messages above some `seq` have been recalled. That is what keeps the unread count of a
// member exact without reading the messages that they have missed, or touching every member at a recall.
//
// The counts are a Fenwick tree that grows upwards: the node at `seq` covers as many messages from there on as the
// lowest set bit of `seq` says. Each function therefore touches one row for each bit of a `seq`, at most.
// A message that has expired counts as recalled too. Those need no rows, since they all lie below the chat's floor.

#include "chat/state.hpp"

namespace bida::chat {

void count_recall(State& state, ChatState& group, std::uint64_t seq);
void count_expiry(State& state, ChatState& group, const Message& message);
/// It leaves out what was recalled before the group became large.
std::uint64_t recalls_above(State& state, const ChatState& group, std::uint64_t seq);

}  // namespace bida::chat
