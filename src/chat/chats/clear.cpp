#include "chat/chats/membership.hpp"
#include "chat/inbox/fan_out.hpp"
#include "chat/large_groups/log.hpp"
#include "chat/mentions/mentions.hpp"
#include "chat/receipts/receipts.hpp"
#include "chat/rules.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

/// `read_seq` stays, since others can see it.
void hide_up_to(State& state, const ChatState& chat, Member& member, std::uint64_t seq) {
  set_unread(state, member, unread_above(state, chat, member, seq));
  if (member.cleared_from == 0) member.cleared_from = member.first_seq;
  member.first_seq = seq + 1;
  note_read(state, chat, member);
  drop_mentions_up_to(state, chat, member, seq);
  state.note_relations_changed(member.user);
}

}  // namespace

// Its event is one that every release of the SDKs acts on, so the messages leave all of the user's devices.
Outcome apply(const Context& context, const Clear& clear) {
  State& state = context.state;
  const std::uint64_t seq = clear.message.seq;
  auto access = enter_up_to(state, context.actor, clear.chat, seq);
  if (!access) return access.error();
  if (access->member == nullptr) return done();
  Member& member = *access->member;
  const bool hides = seq >= member.first_seq;
  const bool unlists = seq == access->last_seq() && member.last_pos != 0;
  if (!hides && !unlists) return done();
  if (hides && clear.message.sent_at && !access->has_expired(seq)) {
    if (auto message = find_message(state, *access, clear.message); !message) return message.error();
  }

  if (hides) hide_up_to(state, *access->chat, member, seq);
  if (unlists) member.last_pos = 0;
  const std::string fields = ObjectWriter().integer("cleared", seq).flag("gone", unlists).take_fields();
  tell(state, *access->chat, member, {"invalidated", fields});
  return done();
}

}  // namespace bida::chat
