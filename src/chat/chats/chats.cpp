#include "chat/chats/chat_list.hpp"
#include "chat/chats/entry.hpp"
#include "chat/chats/membership.hpp"
#include "chat/groups/groups.hpp"
#include "chat/inbox/fan_out.hpp"
#include "chat/large_groups/log.hpp"
#include "chat/mentions/mentions.hpp"
#include "chat/messages/render.hpp"
#include "chat/page_room.hpp"
#include "chat/rules.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

/// Each costs one more attempt at the whole page, so the page ends after this many.
constexpr std::size_t damaged_lasts_per_page = 16;

std::string chat_json(State& state, const ChatState& chat, const Member& member, DamagedMessages& damaged) {
  const std::uint64_t last_seq = chat.record->last_seq;
  const std::uint64_t first_seq = chat.record->first_kept(member.first_seq);
  ObjectWriter out;
  out.string("chat", name_of(chat.key, member.user).str()).integer("lastSeq", last_seq);
  out.integer("readSeq", member.read_seq).integer("unread", member.unread).flag("muted", member.muted);
  out.integer("firstSeq", first_seq).integer("lastPos", member.last_pos);
  if (last_seq >= first_seq && !damaged.left_out.contains(chat.key)) {
    damaged.being_read = chat.key;
    for (const Message& last : state.messages(chat, last_seq, last_seq)) {
      out.json("last", message_json(state.committed(), last));
    }
    damaged.being_read.reset();
  }
  write_mentions(out, state, chat, member);
  write_settings(out, *chat.record, first_seq);
  if (is_group(chat.key)) write_group(out, *chat.record, profile_of(state, chat));
  return out.take();
}

}  // namespace

Outcome apply(const Context& context, const Chats& query) {
  DamagedMessages& damaged = context.memory->damaged;
  State& state = context.state;
  const std::string& user = context.actor.user;
  const std::vector<ChatKey> keys =
      query.only ? std::vector{key_of(*query.only, user)}
                 : recent_chats(state, user, query.before_pos.value_or(UINT64_MAX), query.limit + 1);
  ArrayWriter page;
  PageRoom room(context.policy.limits);
  std::uint64_t last_pos = 0;
  std::size_t lasts_left_out = 0;
  ObjectWriter out;
  for (std::size_t place = 0; place < keys.size(); ++place) {
    ChatState& chat = state.chat(keys[place]);
    Member* member = state.member(chat, user);
    if (member == nullptr) continue;
    forward(state, chat, *member);
    // A direct chat without a message is there only because one of the two has muted it.
    const bool exists = is_group(chat.key) || chat.record->last_seq > 0;
    if (member->last_pos == 0 && !(query.unlisted && exists)) continue;
    const bool going = is_being_deleted(state, *chat.record, user);
    const bool page_is_full = place == query.limit || lasts_left_out == damaged_lasts_per_page;
    const std::string item = going || page_is_full ? "" : chat_json(state, chat, *member, damaged);
    if (page_is_full || (!going && !room.take(item))) {
      out.string("next", std::to_string(last_pos));
      break;
    }
    if (!going) page.add(item);
    lasts_left_out += damaged.left_out.count(chat.key);
    last_pos = member->last_pos;
  }
  return out.json("chats", page.take()).take_fields();
}

Outcome apply(const Context& context, const Unread& /*query*/) {
  forward_all(context.state, context.actor.user);
  return ObjectWriter().integer("total", context.state.user(context.actor.user).unread).take_fields();
}

Outcome apply(const Context& context, const Mute& mute) {
  auto access = enter(context.state, context.actor, mute.chat);
  if (!access) return access.error();
  if (mute.chat.is_group() && access->member == nullptr) return members_only();
  if (mute.on == (access->member != nullptr && access->member->muted)) return done();

  begin_direct_chat(context.state, context.actor, *access);
  set_muted(context.state, *access->member, mute.on);
  tell(context.state, *access->chat, *access->member, {"muted", ObjectWriter().boolean("on", mute.on).take_fields()});
  return done();
}

}  // namespace bida::chat
