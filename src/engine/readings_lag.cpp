// Readings that have found a large group ahead of their user's inbox.

#include "chat/large_groups/log.hpp"
#include "engine/readings.hpp"

namespace bida::engine {
namespace {

constexpr std::uint64_t longest_page_in_a_commit = 50;

/// Null unless it asks for a page of chats or of history.
std::uint64_t* page_limit_of(Reading& reading) {
  auto* answer = std::get_if<AnswerReading>(&reading.what);
  auto* request = answer != nullptr ? std::get_if<protocol::Request>(&answer->call.what) : nullptr;
  auto* query = request != nullptr ? std::get_if<protocol::Query>(&request->action) : nullptr;
  if (auto* chats = std::get_if<protocol::Chats>(query); chats != nullptr && !chats->only) return &chats->limit;
  auto* history = std::get_if<protocol::History>(query);
  return history != nullptr ? &history->limit : nullptr;
}

}  // namespace

bool needs_another_snapshot(Reading& reading) {
  const std::uint64_t* limit = page_limit_of(reading);
  return limit != nullptr && *limit > longest_page_in_a_commit && !reading.was_forwarded_for;
}

std::size_t run_within(chat::State& commit, const chat::Policy& policy, Reading& reading) {
  try {
    // A cluster locks chats before users, so it is told of these first.
    if (const Lag* lag = lag_of(reading)) {
      for (const chat::ChatKey& group : lag->groups) commit.member(commit.chat(group), lag->user);
      chat::forward_all(commit, lag->user);
    }
    if (needs_another_snapshot(reading)) return 0;
    if (std::uint64_t* limit = page_limit_of(reading)) *limit = std::min(*limit, longest_page_in_a_commit);
    const ReadContext context{commit.committed(), policy, reading.caller, reading.user, &commit};
    std::visit([&](auto& kind) { kind.run(context); }, reading.what);
  } catch (const store::Source::Incomplete&) {
    // The rehearsal goes on, to learn what the next reading needs.
  }
  const auto* query = std::get_if<AnswerReading>(&reading.what);
  const auto* answer = query != nullptr ? std::get_if<model::Answer>(&query->outcome) : nullptr;
  return answer != nullptr ? answer->frame.size() : 0;
}

}  // namespace bida::engine
