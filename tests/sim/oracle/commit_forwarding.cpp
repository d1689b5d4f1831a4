#include <algorithm>

#include "oracle/commit.hpp"

namespace bida::sim {

void Commit::add_entry(KnownChat& chat, KnownEntry entry) const {
  entry.event.chat = chat.group;
  entry.event.life = chat.life;
  entry.event.at = at_;
  entry.event.commit = number_;
  entry.event.entry = chat.log.size() + 1;
  chat.log.push_back(std::move(entry));
}

std::uint64_t Commit::append(const std::string& user, KnownEvent event) {
  constexpr std::uint64_t mixer = 0x9e3779b97f4a7c15;
  KnownUser& owner = known_.users[user];
  if (event.entry == 0) {
    event.at = at_;
    event.commit = number_;
  }
  event.added_at = at_;
  event.added_commit = number_;
  event.history = (owner.history_at(owner.inbox.size()) * mixer + event.commit) * mixer + event.entry;
  owner.inbox.push_back(std::move(event));
  return owner.inbox.size();
}

void Commit::follow_forwardings(const std::string& user) {
  std::map<std::uint64_t, Forwarded>& left = forwardings_[user];
  for (; !left.empty() && left.begin()->first == known_.user(user).inbox.size() + 1; left.erase(left.begin())) {
    const Forwarded& next = left.begin()->second;
    const KnownChat* chat = known_.chat(next.group, user);
    if (chat == nullptr || next.index > chat->log.size()) return;
    forward(user, next);
  }
}

void Commit::forward(const std::string& user, const Forwarded& forwarded) {
  KnownChat& chat = known_.chats.at(forwarded.group);
  if (forwarded.kind == Forwarded::Kind::filler) {
    append(user, {.type = "filler", .chat = chat.group});
    return;
  }
  require(chat.members.contains(user), "an event of ", chat.group, " was forwarded to ", user, ", who is no member");
  KnownMember& member = chat.members.at(user);
  if (forwarded.kind == Forwarded::Kind::expiry) {
    require(forwarded.index > member.entries_had && forwarded.index <= chat.expired_entries, "the promise: ", user,
            " was not given events of ", chat.group, " that have not expired");
    const std::uint64_t pos = append(user, {.type = "invalidated", .chat = chat.group});
    for (; member.entries_had < forwarded.index; ++member.entries_had) {
      if (chat.log[member.entries_had].event.type == "message") member.last_pos = pos;
    }
    return;
  }
  ++member.entries_had;
  require(forwarded.index == member.entries_had, "the promise: entry ", forwarded.index, " of ", chat.group,
          " was forwarded to ", user, " where ", member.entries_had, " was due");
  const KnownEntry& entry = chat.log[forwarded.index - 1];
  KnownEvent event = entry.event;
  // It is left open whether the entries from before an import are forwarded ahead of its `members`, or behind them.
  const bool is_from_before_import = replaced_first_seqs_.contains({chat.group, user, forwarded.first_seq});
  const std::uint64_t first_seq = is_from_before_import ? forwarded.first_seq : member.first_seq;
  if (entry.seq != 0 && entry.seq < first_seq) {
    event = {.type = "filler",
             .chat = chat.group,
             .at = event.at,
             .commit = event.commit,
             .entry = event.entry,
             .life = chat.life};
  } else if (event.type == "updated" && event.fields.empty()) {
    event.fields = R"("set":{"pins":)" + pins_json(entry.pins, first_seq) + "}";
  }
  const bool lists_chat = event.type == "message" || std::ranges::count(entry.joiners, user) > 0;
  const std::uint64_t pos = append(user, std::move(event));
  if (lists_chat) member.last_pos = pos;
}

void Commit::require_up_to_date(const std::string& user, const KnownChat& chat) {
  follow_forwardings(user);
  require(!chat.owes(user), "the promise: ", user, " was not first given the earlier events of ", chat.group);
}

void Commit::finish() {
  for (const auto& [user, left] : forwardings_) {
    follow_forwardings(user);
    require(left.empty(), "the inbox of ", user, " has a range that is out of place, or of events that never were");
  }
}

}  // namespace bida::sim
