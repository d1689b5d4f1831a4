#include "store/model_store.hpp"

namespace bida::test {

using namespace model;

namespace {

void apply_pairs(std::map<std::string, std::set<std::string>>& sets, const std::map<Changes::Pair, bool>& pairs) {
  for (const auto& [pair, present] : pairs) {
    sets[pair.first].erase(pair.second);
    if (present) sets[pair.first].insert(pair.second);
  }
}

template <class Record>
void set_or_erase(std::map<std::string, Record>& records, const std::string& key, const std::optional<Record>& record) {
  records.erase(key);
  if (record) records.emplace(key, *record);
}

}  // namespace

void ModelStore::expect_absent(const Changes& changes) {
  for (const auto& user : changes.users) user_ids_.insert(user.id);
  for (const auto& member : changes.members) user_ids_.insert(member.user);
  for (const auto& chat : changes.chats) chats.try_emplace(chat.key);
  for (const auto& verdict : changes.verdicts) verdicts.try_emplace({verdict.user.str(), verdict.id.str()});
}

void ModelStore::apply(const Changes& changes) {
  expect_absent(changes);
  for (const Changes::OfUser& user : changes.users) {
    users[user.id] = user.record;
    auto& inbox = inboxes[user.id];
    for (const Event& event : user.events) inbox[event.pos] = event;
    inbox.erase(inbox.begin(), inbox.upper_bound(user.record.floor.pos));
  }
  for (const auto& [key, record] : changes.chats) chats[key] = record;
  for (const auto& [key, profile] : changes.profiles) profiles[key] = profile;
  for (const auto& member : changes.members) set_or_erase(members[member.chat], member.user, member.record);
  for (const auto& [number, added, changed] : changes.messages) {
    for (const Message& message : added) messages[number][message.seq] = message;
    for (const Message& message : changed) messages[number][message.seq] = message;
  }
  for (const auto& [number, after_seq, last_seq] : changes.dropped_messages) {
    for (std::uint64_t seq = after_seq + 1; seq <= last_seq; ++seq) messages[number].erase(seq);
  }
  for (const auto& [id, body] : changes.bodies) bodies[id] = body;
  for (const auto& [id, remains] : changes.erased_bodies) bodies[id] = remains;
  for (const auto& verdict : changes.verdicts) verdicts[{verdict.user.str(), verdict.id.str()}] = verdict.record;
  apply_pairs(links, changes.links);
  apply_pairs(blocks, changes.blocks);
  for (const auto& [user, job] : changes.deletions) set_or_erase(deletions, user, job);
}

}  // namespace bida::test
