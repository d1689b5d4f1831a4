#include <algorithm>
#include <utility>

#include "oracle/commit.hpp"

namespace bida::sim {

void Commit::join(KnownChat& chat, const std::string& user) {
  const std::uint64_t last_seq = chat.messages.size();
  follow_forwardings(user);
  chat.involved.insert(user);
  chat.members[user] = {.joining = ++known_.joinings,
                        .joined_pos = known_.user(user).inbox.size(),
                        .first_seq = chat.all_history ? 1 : last_seq + 1,
                        .read_seq = last_seq,
                        .delivered_seq = last_seq,
                        .entries_had = chat.log.size()};
}

void Commit::admit(KnownChat& chat, const Users& newcomers) {
  if (newcomers.empty()) return;
  chat.is_large |= chat.members.size() + newcomers.size() > policy_.limits.small_group_members;
  for (const std::string& user : newcomers) join(chat, user);
  tell_membership(chat, newcomers, true);
}

void Commit::replace_owner(KnownChat& chat) {
  if (!chat.details.owner || chat.members.contains(*chat.details.owner)) return;
  const std::string leaver = *std::exchange(chat.details.owner, {});
  if (!chat.group.starts_with("group:~")) return;
  for (const auto& [heir, member] : chat.members) {
    if (known_.user(heir).blocks.contains(leaver)) continue;
    if (!chat.details.owner || member.joining < chat.members.at(*chat.details.owner).joining) chat.details.owner = heir;
  }
}

void Commit::tell_membership(KnownChat& chat, const Users& users, bool joined) {
  const auto event_of = [&](const Users& listed) {
    protocol::ObjectWriter fields;
    fields.strings("added", joined ? listed : Users()).strings("removed", joined ? Users() : listed).string("by", me_);
    return KnownEvent{"members", fields.take_fields()};
  };
  const bool tells_all = chat.members.size() - users.size() <= policy_.limits.small_group_members;
  if (chat.is_large && tells_all)
    return add_entry(chat, {.event = event_of(users), .joiners = joined ? users : Users()});
  for (auto& [user, member] : chat.members) {
    const bool has_moved = std::ranges::count(users, user) > 0;
    if (!tells_all && !has_moved && user != me_) continue;
    const std::uint64_t pos = tell(user, &chat, event_of(tells_all || user == me_ ? users : Users{user}));
    if (joined && has_moved) member.last_pos = pos;
  }
}

void Commit::tell_details(KnownChat& chat) {
  protocol::ObjectWriter fields;
  write_details(fields, chat.details);
  tell_members(chat, {"group", fields.take_fields()});
}

std::optional<Commit::Code> Commit::bars_managing(const protocol::ChatName& name) const {
  if (const auto refusal = known_.bars(name, me_, admin_)) return refusal;
  if (admin_ || known_.chat(name.str(), me_)->details.owner == me_) return std::nullopt;
  return Code::forbidden;
}

std::optional<Commit::Code> Commit::bars_newcomers(const KnownChat& chat, const Users& newcomers) const {
  const std::size_t members = chat.members.size() + newcomers.size();
  if (members > policy_.limits.group_members) return Code::too_large;
  for (const std::string& user : newcomers) {
    if (known_.user(user).deleting) return Code::not_found;
    if (!admin_ && known_.user(user).blocks.contains(me_)) return Code::forbidden;
  }
  if (admin_ || (!chat.is_large && members <= policy_.limits.small_group_members)) return std::nullopt;
  for (const auto& entry : known_.users) {
    const std::string& user = entry.first;
    const bool gains_one = std::ranges::count(newcomers, user) > 0 || (!chat.is_large && chat.members.contains(user));
    const auto is_large_with_user = [&](const auto& other) {
      return other.second.is_large && other.second.members.contains(user);
    };
    if (gains_one &&
        std::cmp_greater_equal(std::ranges::count_if(known_.chats, is_large_with_user), policy_.limits.large_groups))
      return Code::too_large;
  }
  return std::nullopt;
}

KnownVerdict Commit::apply(const protocol::GroupCreate& create) {
  protocol::GroupDetails details = create.details;
  if (!admin_) {
    if (!policy_.user_groups) return {Code::forbidden};
    if (!create.chat.id.starts_with('~')) return {Code::invalid};
    if (details.owner && *details.owner != me_) return {Code::forbidden};
    details.owner = me_;
  }
  if (known_.chat(create.chat.str(), me_) != nullptr) return {Code::exists};
  Users founders = create.members;
  if (details.owner && std::count(founders.begin(), founders.end(), *details.owner) == 0) {
    founders.insert(founders.begin(), *details.owner);
  }
  if (const auto refusal = bars_newcomers({}, founders)) return {refusal};

  KnownChat& chat = open(create.chat);
  chat = {.group = create.chat.str(), .details = details, .all_history = create.all_history};
  admit(chat, founders);
  return {.fields = protocol::ObjectWriter().string("chat", chat.group).take_fields()};
}

KnownVerdict Commit::apply(const protocol::GroupAdd& add) {
  if (const auto refusal = bars_managing(add.chat)) return {refusal};
  KnownChat& chat = open(add.chat);
  Users newcomers = add.members;
  std::erase_if(newcomers, [&](const std::string& user) { return chat.members.contains(user); });
  if (const auto refusal = bars_newcomers(chat, newcomers)) return {refusal};
  admit(chat, newcomers);
  return {};
}

KnownVerdict Commit::apply(const protocol::GroupRemove& remove) {
  const bool only_leaves = remove.members == Users{me_};
  if (const auto refusal = only_leaves ? known_.bars(remove.chat, me_, admin_) : bars_managing(remove.chat)) {
    return {refusal};
  }
  KnownChat& chat = open(remove.chat);
  Users leavers = remove.members;
  std::erase_if(leavers, [&](const std::string& user) { return !chat.members.contains(user); });
  if (leavers.empty()) return {};
  tell_membership(chat, leavers, false);
  const auto old_owner = chat.details.owner;
  for (const std::string& user : leavers) {
    require_up_to_date(user, chat);
    chat.members.erase(user);
  }
  replace_owner(chat);
  if (chat.details.owner != old_owner) tell_details(chat);
  return {};
}

KnownVerdict Commit::apply(const protocol::GroupUpdate& update) {
  if (const auto refusal = bars_managing(update.chat)) return {refusal};
  KnownChat& chat = open(update.chat);
  if (update.details.owner && !chat.members.contains(*update.details.owner)) return {Code::invalid};
  if (update.details.owner && !admin_ && known_.user(*update.details.owner).blocks.contains(me_)) {
    return {Code::forbidden};
  }
  bool changed = false;
  for (const auto field :
       {&protocol::GroupDetails::name, &protocol::GroupDetails::data, &protocol::GroupDetails::owner}) {
    const std::optional<std::string>& wanted = update.details.*field;
    if (wanted) changed |= std::exchange(chat.details.*field, wanted) != wanted;
  }
  if (changed) tell_details(chat);
  return {};
}

}  // namespace bida::sim
