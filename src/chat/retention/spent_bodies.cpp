#include "chat/retention/spent_bodies.hpp"

namespace bida::chat {

void note_spent(State& state, std::vector<BodyId> bodies) {
  if (bodies.empty()) return;
  const BodyId first = bodies.front();
  bodies.erase(bodies.begin());
  state.put("", SpentBodies{state.now_ms(), first, std::move(bodies)});
}

BodyId add_group_body(State& state, const ChatState& group, std::string_view fields) {
  const BodyId body = state.add_body(fields);
  state.put("", SpentBodies{.at = state.now_ms(), .first = body, .group = group.key});
  state.put(group.key, GroupBody{body});
  return body;
}

bool erase_spent_bodies(State& state, std::uint64_t cutoff_ms, std::size_t most) {
  const std::vector<SpentBodies> rows = find_all<SpentBodies>(state.committed(), {.limit = most});
  std::size_t erased = 0;
  for (const SpentBodies& spent : rows) {
    if (spent.at >= cutoff_ms) return true;
    if (erased >= most) return false;
    state.erase("", spent);
    if (!spent.group.empty()) state.erase(spent.group, GroupBody{spent.first});
    state.drop_body(spent.first);
    for (const BodyId body : spent.others) state.drop_body(body);
    erased += 1 + spent.others.size();
  }
  return rows.size() < most;
}

bool erase_group_bodies(State& state, ChatState& group, std::size_t most) {
  BodyId& erased_to = group.record->bodies_erased_to;
  const std::vector<GroupBody> rows = state.find_all<GroupBody>(group.key, store::ordered(erased_to + 1), most);
  for (const GroupBody& listed : rows) {
    erased_to = listed.body;
    state.erase(group.key, listed);
    state.drop_body(listed.body);
  }
  return rows.size() < most;
}

}  // namespace bida::chat
