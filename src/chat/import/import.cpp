#include <algorithm>
#include <utility>

#include "chat/chats/membership.hpp"
#include "chat/files/holders.hpp"
#include "chat/import/plan.hpp"
#include "chat/inbox/fan_out.hpp"
#include "chat/large_groups/log.hpp"
#include "chat/messages/render.hpp"
#include "chat/retention/retention.hpp"

namespace bida::chat {

using namespace protocol;

namespace {

std::vector<Reaction> reactions_of(const ImportedMessage& imported) {
  std::vector<Reaction> reactions;
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (const auto& [emoji, users] : imported.reactions) {
    for (const std::string& user : users) {
      if (seen.emplace(emoji, user).second) reactions.push_back({emoji, user});
    }
  }
  return reactions;
}

void add_imported(State& state, ChatState& chat, const ImportPlan::Addition& addition) {
  const ImportedMessage& imported = *addition.message;
  Message message{.seq = addition.id.seq,
                  .at = imported.at,
                  .from = imported.from,
                  .id = imported.id,
                  .reply_to = addition.reply_to,
                  .system = imported.system,
                  .recalled = imported.recalled};
  if (!imported.recalled) {
    message.reactions = reactions_of(imported);
    message.mentions = imported.content.mentions;
    message.first_rev = imported.rev;
    if (imported.interrupted) message.streaming = Streaming::closed_unfinished;
    hold_files(state, chat, message, addition.files);
  }
  ObjectWriter body = revision_body(message, 0, imported.recalled ? nullptr : &imported.content);
  write_files(body, addition.files);
  message.bodies.push_back(state.add_body(body.view_fields()));
  // A streamed reply's `rev` counts from its closing edit.
  if (message.streaming != Streaming::no) {
    message.bodies.push_back(state.add_body(revision_body(message, 1, &imported.content).view_fields()));
  }
  state.add_message(chat, message);
  state.put(chat.key, addition.id);
}

void add_all_imported(const Context& context, ChatState& chat, const ImportPlan& plan) {
  State& state = context.state;
  Chat& record = *chat.record;
  const ImportPlan::Addition& first = plan.additions().front();
  if (record.last_seq == 0) record.last_seq = record.floor = record.announced_floor = first.id.seq - 1;
  for (const ImportPlan::Addition& addition : plan.additions()) add_imported(state, chat, addition);
  record.imported_seq = record.last_seq;
  plan_expiry(state, context.policy, chat, first.message->at);
  for (const std::string& user : plan.authors()) {
    if (user != deleted_author) note_author(state, chat, user);
  }
  for (const std::string& user : plan.reactors()) {
    if (state.member(chat, user) == nullptr) note_outside_author(state, chat, user);
  }
}

/// A direct chat of which the member may see nothing is left off their list, as after a `clear`.
void tell_of_import(State& state, ChatState& chat, Member& member) {
  const bool is_listed = is_group(chat.key) || member.first_seq <= chat.record->last_seq;
  const std::uint64_t pos =
      tell(state, chat, member, {"invalidated", ObjectWriter().flag("gone", !is_listed).take_fields()});
  member.last_pos = is_listed ? pos : 0;
  member.read_seq = member.delivered_seq = chat.record->imported_seq;
}

}  // namespace

Outcome apply(const Context& context, const Import& request) {
  State& state = context.state;
  if (!context.actor.has_admin_token) return Error{ErrorCode::forbidden, "`import` needs an admin token"};
  auto access = enter(state, context.actor, request.chat);
  if (!access) return access.error();
  ChatState& chat = *access->chat;
  ImportPlan plan(context, request.chat, chat);
  for (const ImportedMessage& message : request.messages) {
    if (auto refusal = plan.take(message)) return *refusal;
  }
  const bool adds = !plan.additions().empty();
  const std::uint64_t last_seq = adds ? plan.additions().back().id.seq : access->last_seq();
  std::map<std::string, std::uint64_t> first_seqs;
  for (const auto& [user, asked_seq] : request.members) {
    const Member* member = state.member(chat, user);
    const bool will_join = !request.chat.is_group() && (user == request.chat.id || user == context.actor.user);
    if (member == nullptr && !will_join && !state.committed().has_missed()) {
      return Error{ErrorCode::invalid, "`members` names " + mention(user) + ", who is no member of this chat"};
    }
    const std::uint64_t first_seq = std::clamp<std::uint64_t>(asked_seq, 1, last_seq + 1);
    if (first_seq != (member != nullptr ? member->first_seq : 1)) first_seqs[user] = first_seq;
  }
  if ((adds || !first_seqs.empty()) && chat.record && chat.record->last_seq > chat.record->imported_seq) {
    return Error{ErrorCode::invalid,
                 "this chat has a message that was not imported, and older ones cannot follow that"};
  }

  if (adds) {
    begin_direct_chat(state, context.actor, *access);
    add_all_imported(context, chat, plan);
  }
  const bool tells_each = adds && !is_large(chat);
  if (adds && !tells_each) tell_members(state, chat, {"invalidated"});
  for (const auto& [user, first_seq] : first_seqs) {
    Member* member = state.member(chat, user);
    if (member == nullptr) continue;
    member->first_seq = first_seq;
    member->cleared_from = 0;
    state.note_relations_changed(user);
    if (!tells_each) tell_of_import(state, chat, *member);
  }
  if (tells_each) {
    for (Member* member : state.members(chat)) tell_of_import(state, chat, *member);
  }
  ObjectWriter out;
  out.string("chat", request.chat.str()).integer("imported", plan.additions().size());
  out.integer("skipped", request.messages.size() - plan.additions().size()).integer("lastSeq", last_seq);
  if (plan.unlinked() > 0) out.integer("unlinked", plan.unlinked());
  return out.take_fields();
}

}  // namespace bida::chat
