#include <algorithm>
#include <utility>

#include "oracle/commit.hpp"

namespace bida::sim {

void Commit::join(KnownChat& chat, const std::string& user) {
  const std::uint64_t last_seq = chat.messages.size();
  const std::uint64_t first_seq = chat.all_history ? 1 : last_seq + 1;
  follow_forwardings(user);
  chat.involved.insert(user);
  chat.members[user] = {.joining = ++known_.joinings,
                        .joined_pos = known_.user(user).inbox.size(),
                        .first_seq_at_joining = first_seq,
                        .first_seq = first_seq,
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
  const auto rank = [&](const std::string& user) {
    return std::pair(!chat.members.at(user).moderator, chat.members.at(user).joining);
  };
  for (const auto& [heir, member] : chat.members) {
    if (known_.user(heir).blocks.contains(leaver)) continue;
    if (!chat.details.owner || rank(heir) < rank(*chat.details.owner)) chat.details.owner = heir;
  }
  if (chat.details.owner && chat.members.at(*chat.details.owner).moderator) world_.reach(Path::moderator_took_over);
}

void Commit::tell_membership(KnownChat& chat, const Users& users, bool joined) {
  const auto event_of = [&](const Users& listed) {
    protocol::ObjectWriter fields;
    fields.strings("added", joined ? listed : Users()).strings("removed", joined ? Users() : listed).string("by", me_);
    return KnownEvent{"members", fields.take_fields()};
  };
  const bool tells_all = chat.members.size() - users.size() <= policy_.limits.small_group_members;
  if (chat.is_large && tells_all && chat.writers == protocol::Writers::all)
    return add_entry(chat, {.event = event_of(users), .joiners = joined ? users : Users()});
  for (auto& [user, member] : chat.members) {
    const bool has_moved = std::ranges::count(users, user) > 0;
    if (!tells_all && !has_moved && user != me_) continue;
    const bool hears_of_all = tells_all ? !chat.is_reader(user) : user == me_;
    if (!hears_of_all && !has_moved) {
      const std::size_t count = chat.members.size() - (joined ? 0 : users.size());
      tell(user, &chat, {"updated", R"("set":{"memberCount":)" + std::to_string(count) + "}"});
      world_.reach(Path::reader_told_only_the_count);
      continue;
    }
    const std::uint64_t pos = tell(user, &chat, event_of(hears_of_all ? users : Users{user}));
    if (joined && has_moved) member.last_pos = pos;
  }
}

void Commit::tell_details(KnownChat& chat) {
  protocol::ObjectWriter fields;
  write_details(fields, chat);
  tell_members(chat, {"group", fields.take_fields()});
}

void Commit::tell_moderators(KnownChat& chat) {
  tell_members(chat, {"updated", R"("set":{"moderators":)" + moderators_json(chat) + "}"});
}

std::optional<Commit::Code> Commit::bars_managing(const protocol::ChatName& name) const {
  if (const auto refusal = known_.bars(name, actor_)) return refusal;
  if (actor_.admin || known_.chat(name.str(), me_)->details.owner == me_) return std::nullopt;
  return Code::forbidden;
}

std::optional<Commit::Code> Commit::bars_moderating(const protocol::ChatName& name) const {
  const std::optional<Code> refusal = bars_managing(name);
  if (refusal != Code::forbidden || !known_.chat(name.str(), me_)->is_in_charge(me_)) return refusal;
  world_.reach(Path::moderator_used_a_right);
  return std::nullopt;
}

std::optional<Commit::Code> Commit::bars_removing(const protocol::ChatName& name, const Users& users) const {
  if (users == Users{me_}) return known_.bars(name, actor_);
  if (!bars_managing(name)) return std::nullopt;
  if (const auto refusal = bars_moderating(name)) return refusal;
  const KnownChat& chat = *known_.chat(name.str(), me_);
  if (std::ranges::none_of(users, [&](const std::string& user) { return user != me_ && chat.is_in_charge(user); })) {
    return std::nullopt;
  }
  world_.reach(Path::moderator_could_not_remove);
  return Code::forbidden;
}

std::optional<Commit::Code> Commit::bars_newcomers(const KnownChat& chat, const Users& newcomers) const {
  const std::size_t members = chat.members.size() + newcomers.size();
  if (members > policy_.limits.group_members) return Code::too_large;
  for (const std::string& user : newcomers) {
    if (known_.user(user).deleting) return Code::not_found;
    if (!actor_.admin && known_.user(user).blocks.contains(me_)) return Code::forbidden;
  }
  if (actor_.admin || (!chat.is_large && members <= policy_.limits.small_group_members)) return std::nullopt;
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
  if (!actor_.admin) {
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
  chat = {.group = create.chat.str(), .details = details, .all_history = create.all_history, .life = chat.life};
  // A `user.delete` of someone who had left the earlier group still makes the devices load this one again.
  for (auto& [life, earlier] : known_.deleted_groups) {
    if (earlier.group != chat.group) continue;
    chat.involved.merge(std::exchange(earlier.involved, {}));
    world_.reach(Path::group_id_used_again);
  }
  chat.writers = create.writers.value_or(protocol::Writers::all);
  chat.has_limited_writers = chat.writers != protocol::Writers::all;
  admit(chat, founders);
  return {.fields = protocol::ObjectWriter().string("chat", chat.group).take_fields()};
}

KnownVerdict Commit::apply(const protocol::GroupAdd& add) {
  if (const auto refusal = bars_moderating(add.chat)) return {refusal};
  KnownChat& chat = open(add.chat);
  Users newcomers = add.members;
  std::erase_if(newcomers, [&](const std::string& user) { return chat.members.contains(user); });
  if (const auto refusal = bars_newcomers(chat, newcomers)) return {refusal};
  admit(chat, newcomers);
  return {};
}

KnownVerdict Commit::apply(const protocol::GroupRemove& remove) {
  if (const auto refusal = bars_removing(remove.chat, remove.members)) return {refusal};
  KnownChat& chat = open(remove.chat);
  Users leavers = remove.members;
  std::erase_if(leavers, [&](const std::string& user) { return !chat.members.contains(user); });
  if (leavers.empty()) return {};
  tell_membership(chat, leavers, false);
  const auto old_owner = chat.details.owner;
  const Users old_moderators = chat.moderators();
  for (const std::string& user : leavers) {
    require_up_to_date(user, chat);
    chat.members.erase(user);
  }
  replace_owner(chat);
  if (chat.details.owner != old_owner) tell_details(chat);
  if (chat.moderators() != old_moderators) tell_moderators(chat);
  return {};
}

KnownVerdict Commit::apply(const protocol::GroupUpdate& update) {
  if (const auto refusal = bars_managing(update.chat)) return {refusal};
  KnownChat& chat = open(update.chat);
  if (update.details.owner && !chat.members.contains(*update.details.owner)) return {Code::invalid};
  if (update.details.owner && !actor_.admin && known_.user(*update.details.owner).blocks.contains(me_)) {
    return {Code::forbidden};
  }
  bool changed = false;
  for (const auto field :
       {&protocol::GroupDetails::name, &protocol::GroupDetails::data, &protocol::GroupDetails::owner}) {
    const std::optional<std::string>& wanted = update.details.*field;
    if (wanted) changed |= std::exchange(chat.details.*field, wanted) != wanted;
  }
  if (update.writers) changed |= std::exchange(chat.writers, *update.writers) != *update.writers;
  chat.has_limited_writers |= chat.writers != protocol::Writers::all;
  if (changed) tell_details(chat);
  return {};
}

KnownVerdict Commit::apply(const protocol::GroupRole& request) {
  if (const auto refusal = bars_managing(request.chat)) return {refusal};
  KnownChat& chat = open(request.chat);
  if (!chat.members.contains(request.user)) return {Code::invalid};
  KnownMember& member = chat.members.at(request.user);
  const bool promotes = request.role == protocol::Role::moderator;
  if (member.moderator == promotes) return {};
  if (promotes && !actor_.admin && known_.user(request.user).blocks.contains(me_)) return {Code::forbidden};
  if (promotes && chat.moderators().size() == policy_.limits.moderators) return {Code::too_large};
  member.moderator = promotes;
  tell_moderators(chat);
  return {};
}

}  // namespace bida::sim
