#include "oracle/commit.hpp"

#include <algorithm>

namespace bida::sim {

using protocol::ObjectWriter;

const KnownVerdict& Commit::write(const Acting& actor, const protocol::Request& request) {
  actor_ = actor;
  request_id_ = request.id;
  const KnownUser& user = known_.users[me_];
  KnownVerdict verdict{Code::forbidden};
  const auto& action = std::get<protocol::Write>(request.action);
  const bool may_be_banned = actor.has_admin_token && (std::holds_alternative<protocol::Recall>(action) ||
                                                       std::holds_alternative<protocol::Import>(action));
  if ((!user.banned || may_be_banned) && !user.deleting) {
    verdict = std::visit([this](const auto& what) { return apply(what); }, action);
  }
  verdict.content = request.canonical;
  return known_.users[actor.id_owner].verdicts[request.id] = std::move(verdict);
}

std::uint64_t Commit::tell(const std::string& user, const KnownChat* chat, KnownEvent event) {
  follow_forwardings(user);
  if (chat != nullptr) {
    require_up_to_date(user, *chat);
    event.chat = chat->name_for(user);
    event.life = chat->life;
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

std::optional<Commit::Code> Commit::bars_sending(const protocol::ChatName& name) const {
  if (const auto refusal = known_.bars_writing(name, actor_)) return refusal;
  const KnownChat* chat = known_.chat(name.str(), me_);
  if (name.is_group()) {
    if (actor_.admin || chat->lets_write(me_)) return std::nullopt;
    world_.reach(Path::refused_as_no_writer);
    return Code::forbidden;
  }
  const bool has_begun = chat != nullptr && !chat->messages.empty();
  if (has_begun || policy_.direct_chats == protocol::DirectChats::any || actor_.has_admin_token || name.id == me_) {
    return std::nullopt;
  }
  if (policy_.direct_chats == protocol::DirectChats::shared && known_.sees_in_a_group(me_, name.id)) {
    world_.reach(Path::direct_chat_begun_through_group);
    return std::nullopt;
  }
  world_.reach(Path::direct_chat_refused);
  return Code::forbidden;
}

KnownMessage* Commit::find(const protocol::ChatName& name, const protocol::MessageRef& ref) {
  if (known_.find(name, ref, me_) == nullptr) return nullptr;
  return &known_.messages[known_.chat(name.str(), me_)->messages[ref.seq - 1]];
}

KnownChat& Commit::open(const protocol::ChatName& name) {
  KnownChat& chat = known_.chats[Reference::key_of(name.str(), me_)];
  if (chat.life == 0) chat.life = ++known_.lives;
  if (!name.is_group() && chat.members.empty()) {
    join(chat, me_);
    join(chat, name.id);
  }
  return chat;
}

KnownVerdict Commit::apply(const protocol::Send& send) {
  if (const auto refusal = bars_sending(send.chat)) return {refusal};
  if (send.reply_to && find(send.chat, *send.reply_to) == nullptr) {
    const KnownChat* known = known_.chat(send.chat.str(), me_);
    if (known == nullptr || !known->has_expired(send.reply_to->seq)) return {Code::not_found};
    world_.reach(Path::expired_message_named);
  }
  KnownChat& chat = open(send.chat);
  chat.involved.insert(me_);
  chat.authors.insert(me_);
  chat.messages.push_back(known_.messages.size());
  const std::uint64_t seq = chat.messages.size();
  known_.messages.push_back({.seq = seq,
                             .at = at_,
                             .from = me_,
                             .id = request_id_,
                             .reply_to = send.reply_to ? send.reply_to->seq : 0,
                             .system = send.system,
                             .revisions = {send.content},
                             .streamed = send.streaming,
                             .heard_at = at_});
  tell_viewers(chat, seq,
               {"message", ObjectWriter().flag("streaming", send.streaming).take_fields(), chat.messages.back()});
  follow_mentions(chat, seq, send.content.mentions);
  ObjectWriter ok;
  ok.string("chat", send.chat.str()).integer("seq", seq).integer("at", at_);
  return {.fields = ok.take_fields(), .seq = seq};
}

KnownVerdict Commit::apply(const protocol::Edit& edit) {
  if (const auto refusal = known_.bars_editing(edit.chat, edit.message, actor_)) return {refusal};
  KnownMessage& message = *find(edit.chat, edit.message);
  const std::size_t revision = message.revisions.size();
  if (edit.base_rev && *edit.base_rev != message.rev()) return {Code::conflict};
  if (edit.interrupted && !message.awaits_closing()) return {Code::invalid};
  if (message.rev_of(revision) > policy_.limits.edits) return {Code::too_large};

  if (edit.interrupted) world_.reach(Path::stream_given_up);
  if (message.awaits_closing())
    world_.reach(message.interrupted ? Path::stream_closed_after_timeout : Path::stream_closed);
  Users newly_mentioned = edit.content.mentions;
  std::erase_if(newly_mentioned, [&](const std::string& user) { return message.mentions(user); });
  message.revisions.push_back(edit.content);
  message.interrupted = edit.interrupted;
  KnownChat& chat = open(edit.chat);
  const std::string mark = ObjectWriter().flag("interrupted", edit.interrupted).take_fields();
  tell_viewers(chat, message.seq, {"edited", mark, chat.messages[message.seq - 1], revision});
  follow_mentions(chat, message.seq, newly_mentioned);
  return {.fields = ObjectWriter().integer("rev", message.rev()).take_fields()};
}

void Commit::interrupt(KnownChat& chat, KnownMessage& message) {
  message.interrupted = true;
  ObjectWriter fields;
  fields.integer("seq", message.seq).json("set", R"({"streaming":null,"interrupted":true})");
  tell_viewers(chat, message.seq, {"updated", fields.take_fields()});
}

KnownVerdict Commit::apply(const protocol::Recall& recall) {
  if (const auto refusal = known_.bars(recall.chat, actor_)) return {refusal};
  KnownMessage* message = find(recall.chat, recall.message);
  if (message == nullptr) return {Code::not_found};
  if (message->author() != me_ && bars_moderating(recall.chat)) return {Code::forbidden};
  if (message->is_streaming()) world_.reach(Path::stream_recalled);
  if (std::exchange(message->recalled, true)) return {};
  ObjectWriter fields;
  fields.integer("seq", message->seq).string("by", me_).string("from", message->from);
  KnownChat& chat = open(recall.chat);
  tell_viewers(chat, message->seq, {"recalled", fields.take_fields()});
  if (std::erase(chat.pins, message->seq) > 0) tell_pins(chat, message->seq);
  follow_mentions(chat);
  return {};
}

void Commit::tell_pins(KnownChat& chat, std::uint64_t changed_seq) {
  if (chat.is_large) return add_entry(chat, {{"updated"}, changed_seq, chat.pins});
  for (const auto& [user, member] : chat.members) {
    if (changed_seq >= member.first_seq)
      tell(user, &chat, {"updated", R"("set":{"pins":)" + chat.pins_for(user) + "}"});
  }
}

bool Commit::drop_cleared_pin(KnownChat& chat) {
  if (!chat.members.contains(me_)) return false;
  const KnownMember& member = chat.members.at(me_);
  const auto oldest = std::ranges::find_if(
      chat.pins, [&](std::uint64_t seq) { return seq >= member.first_seq_at_joining && seq < member.first_seq; });
  if (oldest == chat.pins.end()) return false;
  const std::uint64_t seq = *oldest;
  chat.pins.erase(oldest);
  tell_pins(chat, seq);
  world_.reach(Path::cleared_pin_made_room);
  return true;
}

KnownVerdict Commit::apply(const protocol::Pin& pin) {
  if (const auto refusal = known_.bars_writing(pin.chat, actor_)) return {refusal};
  const KnownMessage* message = find(pin.chat, pin.message);
  if (message == nullptr || message->recalled) return {Code::not_found};
  if (pin.chat.is_group() && bars_moderating(pin.chat)) return {Code::forbidden};
  KnownChat& chat = open(pin.chat);
  if (!pin.on) {
    if (std::erase(chat.pins, message->seq) == 0) return {};
  } else {
    if (std::count(chat.pins.begin(), chat.pins.end(), message->seq) > 0) return {};
    if (chat.pins.size() == policy_.limits.pins && !drop_cleared_pin(chat)) return {Code::too_large};
    chat.pins.push_back(message->seq);
  }
  tell_pins(chat, message->seq);
  return {};
}

KnownVerdict Commit::apply(const protocol::React& react) {
  if (const auto refusal = known_.bars_writing(react.chat, actor_)) return {refusal};
  KnownMessage* message = find(react.chat, react.message);
  if (message == nullptr || message->recalled) return {Code::not_found};
  auto& reactions = message->reactions;
  const auto same = std::find_if(reactions.begin(), reactions.end(), [&](const auto& other) {
    return other.first == react.emoji || other.first == react.emoji + "\uFE0F" || other.first + "\uFE0F" == react.emoji;
  });
  const std::pair reaction(same != reactions.end() ? same->first : react.emoji, me_);
  if (react.on) {
    if (std::count(reactions.begin(), reactions.end(), reaction) > 0) return {};
    if (!actor_.admin && known_.user(message->from).blocks.contains(me_)) return {Code::forbidden};
    if (reactions.size() == policy_.limits.reactions) return {Code::too_large};
    reactions.push_back(reaction);
    KnownChat& chat = open(react.chat);
    chat.involved.insert(me_);
    if (!chat.members.contains(me_)) chat.authors.insert(me_);
  } else if (std::erase(reactions, reaction) == 0) {
    return {};
  }
  ObjectWriter fields;
  fields.integer("seq", message->seq).string("from", me_).string("emoji", reaction.first).boolean("on", react.on);
  tell_viewers(open(react.chat), message->seq, {"reacted", fields.take_fields()});
  return {};
}

}  // namespace bida::sim
