#include "oracle/commit.hpp"

#include <algorithm>

namespace bida::sim {

using protocol::ObjectWriter;

const KnownVerdict& Commit::write(const Acting& actor, const protocol::Request& request) {
  me_ = actor.user;
  admin_ = actor.admin;
  request_id_ = request.id;
  KnownUser& user = known_.users[me_];
  KnownVerdict verdict{Code::forbidden};
  if (!user.banned && !user.deleting) {
    verdict = std::visit([this](const auto& what) { return apply(what); }, std::get<protocol::Write>(request.action));
  }
  verdict.content = request.canonical;
  return user.verdicts[request.id] = std::move(verdict);
}

std::uint64_t Commit::tell(const std::string& user, const KnownChat* chat, KnownEvent event) {
  follow_forwardings(user);
  if (chat != nullptr) {
    require_up_to_date(user, *chat);
    event.chat = chat->name_for(user);
  }
  return append(user, std::move(event));
}

void Commit::tell_viewers(KnownChat& chat, std::uint64_t seq, const KnownEvent& event) {
  if (chat.is_large) return add_entry(chat, {event, seq});
  for (auto& [user, member] : chat.members) {
    if (seq != 0 && seq < member.first_seq) continue;
    const std::uint64_t pos = tell(user, &chat, event);
    if (event.type == "message") member.last_pos = pos;
  }
}

std::optional<Commit::Code> Commit::bars_writing(const protocol::ChatName& name) const {
  if (!name.is_group() && known_.user(name.id).blocks.contains(me_)) return Code::forbidden;
  return known_.bars(name, me_, admin_);
}

KnownMessage* Commit::find(const protocol::ChatName& name, const protocol::MessageRef& ref) {
  const KnownChat* chat = known_.chat(name.str(), me_);
  if (chat == nullptr || ref.seq == 0 || ref.seq > chat->messages.size()) return nullptr;
  if (chat->members.contains(me_) && ref.seq < chat->members.at(me_).first_seq) return nullptr;
  KnownMessage& message = known_.messages[chat->messages[ref.seq - 1]];
  return !ref.sent_at || *ref.sent_at == message.at ? &message : nullptr;
}

KnownChat& Commit::open(const protocol::ChatName& name) {
  KnownChat& chat = known_.chats[Reference::key_of(name.str(), me_)];
  if (!name.is_group() && chat.members.empty()) {
    join(chat, me_);
    join(chat, name.id);
  }
  return chat;
}

KnownVerdict Commit::apply(const protocol::Send& send) {
  if (const auto refusal = bars_writing(send.chat)) return {refusal};
  if (send.reply_to && find(send.chat, *send.reply_to) == nullptr) return {Code::not_found};
  KnownChat& chat = open(send.chat);
  chat.involved.insert(me_);
  chat.messages.push_back(known_.messages.size());
  const std::uint64_t seq = chat.messages.size();
  known_.messages.push_back({.seq = seq,
                             .at = at_,
                             .from = me_,
                             .id = request_id_,
                             .reply_to = send.reply_to ? send.reply_to->seq : 0,
                             .system = send.system,
                             .revisions = {send.content}});
  tell_viewers(chat, seq, {.type = "message", .message = chat.messages.back()});
  ObjectWriter ok;
  ok.string("chat", send.chat.str()).integer("seq", seq).integer("at", at_);
  return {.fields = ok.take_fields(), .seq = seq};
}

KnownVerdict Commit::apply(const protocol::Edit& edit) {
  if (const auto refusal = bars_writing(edit.chat)) return {refusal};
  KnownMessage* message = find(edit.chat, edit.message);
  if (message == nullptr || message->recalled) return {Code::not_found};
  if (message->from != me_) return {Code::forbidden};
  const std::size_t rev = message->revisions.size();
  if (edit.base_rev && *edit.base_rev != rev - 1) return {Code::conflict};
  if (rev > policy_.limits.edits) return {Code::too_large};
  message->revisions.push_back(edit.content);
  KnownChat& chat = open(edit.chat);
  tell_viewers(chat, message->seq, {.type = "edited", .message = chat.messages[message->seq - 1], .rev = rev});
  return {.fields = ObjectWriter().integer("rev", rev).take_fields()};
}

KnownVerdict Commit::apply(const protocol::Recall& recall) {
  if (const auto refusal = known_.bars(recall.chat, me_, admin_)) return {refusal};
  KnownMessage* message = find(recall.chat, recall.message);
  if (message == nullptr) return {Code::not_found};
  if (message->from != me_ && bars_managing(recall.chat)) return {Code::forbidden};
  if (std::exchange(message->recalled, true)) return {};
  ObjectWriter fields;
  fields.integer("seq", message->seq).string("by", me_).string("from", message->from);
  KnownChat& chat = open(recall.chat);
  tell_viewers(chat, message->seq, {"recalled", fields.take_fields()});
  if (std::erase(chat.pins, message->seq) > 0) tell_pins(chat, message->seq);
  return {};
}

void Commit::tell_pins(KnownChat& chat, std::uint64_t changed_seq) {
  if (chat.is_large) return add_entry(chat, {{"updated"}, changed_seq, chat.pins});
  for (const auto& [user, member] : chat.members) {
    if (changed_seq >= member.first_seq)
      tell(user, &chat, {"updated", R"("set":{"pins":)" + chat.pins_for(user) + "}"});
  }
}

KnownVerdict Commit::apply(const protocol::Pin& pin) {
  if (const auto refusal = bars_writing(pin.chat)) return {refusal};
  const KnownMessage* message = find(pin.chat, pin.message);
  if (message == nullptr || message->recalled) return {Code::not_found};
  if (pin.chat.is_group() && bars_managing(pin.chat)) return {Code::forbidden};
  KnownChat& chat = open(pin.chat);
  if (!pin.on) {
    if (std::erase(chat.pins, message->seq) == 0) return {};
  } else {
    if (std::count(chat.pins.begin(), chat.pins.end(), message->seq) > 0) return {};
    if (chat.pins.size() == policy_.limits.pins) return {Code::too_large};
    chat.pins.push_back(message->seq);
  }
  tell_pins(chat, message->seq);
  return {};
}

KnownVerdict Commit::apply(const protocol::React& react) {
  if (const auto refusal = bars_writing(react.chat)) return {refusal};
  KnownMessage* message = find(react.chat, react.message);
  if (message == nullptr || message->recalled) return {Code::not_found};
  auto& reactions = message->reactions;
  const auto same = std::find_if(reactions.begin(), reactions.end(), [&](const auto& other) {
    return other.first == react.emoji || other.first == react.emoji + "\uFE0F" || other.first + "\uFE0F" == react.emoji;
  });
  const std::pair reaction(same != reactions.end() ? same->first : react.emoji, me_);
  if (react.on) {
    if (std::count(reactions.begin(), reactions.end(), reaction) > 0) return {};
    if (!admin_ && known_.user(message->from).blocks.contains(me_)) return {Code::forbidden};
    if (reactions.size() == policy_.limits.reactions) return {Code::too_large};
    reactions.push_back(reaction);
    open(react.chat).involved.insert(me_);
  } else if (std::erase(reactions, reaction) == 0) {
    return {};
  }
  ObjectWriter fields;
  fields.integer("seq", message->seq).string("from", me_).string("emoji", reaction.first).boolean("on", react.on);
  tell_viewers(open(react.chat), message->seq, {"reacted", fields.take_fields()});
  return {};
}

KnownVerdict Commit::apply(const protocol::Read& read) {
  if (const auto refusal = known_.bars(read.chat, me_, admin_)) return {refusal};
  const KnownChat* known = known_.chat(read.chat.str(), me_);
  const std::uint64_t seq = read.message.seq;
  if (known != nullptr && !known->members.contains(me_)) return {Code::forbidden};
  if (seq > (known != nullptr ? known->messages.size() : 0)) return {Code::invalid};
  if (read.message.sent_at && find(read.chat, read.message) == nullptr) return {Code::not_found};
  if (known == nullptr || seq <= known->members.at(me_).read_seq) return {};

  KnownChat& chat = open(read.chat);
  chat.members.at(me_).read_seq = seq;
  for (const auto& [user, member] : chat.members) {
    if (user != me_ && chat.members.size() > policy_.limits.receipt_members) continue;
    ObjectWriter fields;
    fields.integer("seq", seq).string("by", me_);
    if (user == me_) fields.integer("unread", known_.unread(chat, me_));
    tell(user, &chat, {"read", fields.take_fields()});
  }
  return {};
}

KnownVerdict Commit::apply(const protocol::Block& block) {
  std::set<std::string>& blocks = known_.users[me_].blocks;
  if (block.user == me_) return {Code::invalid};
  if (blocks.contains(block.user) == block.on) return {};
  if (block.on && blocks.size() == policy_.limits.blocked_users) return {Code::too_large};
  if (!blocks.insert(block.user).second) blocks.erase(block.user);
  tell(me_, nullptr, {"blocked", ObjectWriter().string("user", block.user).boolean("on", block.on).take_fields()});
  return {};
}

KnownVerdict Commit::apply(const protocol::Mute& mute) {
  if (const auto refusal = known_.bars(mute.chat, me_, admin_)) return {refusal};
  if (known_.chat(mute.chat.str(), me_) == nullptr && !mute.on) return {};
  KnownChat& chat = open(mute.chat);
  if (!chat.members.contains(me_)) return {Code::forbidden};
  if (std::exchange(chat.members.at(me_).muted, mute.on) != mute.on) {
    tell(me_, &chat, {"muted", ObjectWriter().boolean("on", mute.on).take_fields()});
  }
  return {};
}

KnownVerdict Commit::apply(const protocol::UserBan& ban) {
  if (!admin_) return {Code::forbidden};
  if (ban.on && ban.user == me_) return {Code::invalid};
  known_.users[ban.user].banned = ban.on;
  return {};
}

KnownVerdict Commit::apply(const protocol::UserDelete& request) {
  if (!admin_) return {Code::forbidden};
  KnownUser& user = known_.users[request.user];
  user.deleted_again = std::exchange(user.deleting, true);
  user.revoked_at = std::max(user.revoked_at, at_);
  return {};
}

void Commit::erase_user(const std::string& user) {
  for (auto next = known_.chats.begin(); next != known_.chats.end();) {
    const auto entry = next++;
    KnownChat& chat = entry->second;
    if (chat.involved.erase(user) == 0) continue;
    bool shows = chat.details.owner == user || known_.user(user).deleted_again;
    for (const std::size_t index : chat.messages) {
      KnownMessage& message = known_.messages[index];
      if (chat.group.empty() || message.from == user) shows |= !std::exchange(message.recalled, true);
      if (message.recalled) std::erase(chat.pins, message.seq);
      const auto is_own = [&](const auto& reaction) { return reaction.second == user; };
      shows |= std::erase_if(message.reactions, is_own) > 0 && !message.recalled;
    }
    if (!chat.group.empty()) {
      chat.members.erase(user);
      replace_owner(chat);
      if (shows || chat.members.size() <= policy_.limits.small_group_members) tell_members(chat, {"invalidated"});
      continue;
    }
    for (const auto& [other, member] : chat.members) {
      if (other != user && (member.last_pos > 0 || member.muted)) tell(other, &chat, {"invalidated", R"("gone":true)"});
    }
    known_.chats.erase(entry);
  }
  const std::uint64_t floor = tell(user, nullptr, {erasure_mark});
  KnownUser& erased = known_.users[user];
  erased.floor = floor;
  erased.blocks.clear();
  erased.deleting = false;
}

}  // namespace bida::sim
