#include "chat/deletion.hpp"

#include <algorithm>

#include "chat/fan_out.hpp"
#include "chat/hooks.hpp"
#include "chat/inbox.hpp"
#include "chat/membership.hpp"
#include "chat/rules.hpp"

namespace bida::chat {

using namespace model;
using namespace protocol;

namespace {

using Omit = DeletionCourse::Omit;

constexpr std::size_t chats_per_step = 64;
constexpr std::uint64_t weight_per_step = 512 * kib;

/// In a group the user's messages become recalled ones, so that `seq` keeps no holes.
void erase_traces(State& state, ChatState& group, Message message, const std::string& user) {
  if (message.from == user) {
    if (!message.recalled) withdraw(state, group, std::move(message));
  } else if (std::erase_if(message.reactions, [&](const Reaction& reaction) { return reaction.user == user; }) > 0) {
    State::change_message(group, std::move(message));
  }
}

void erase_page(State& state, ChatState& chat, Deletion& job, const DeletionCourse& course) {
  const std::uint64_t last_seq = std::min(chat.record->last_seq, job.erased_seq + course.messages);
  for (Message& message : state.messages(chat, job.erased_seq + 1, last_seq)) {
    if (is_group(chat.key) && course.omit != Omit::members) {
      erase_traces(state, chat, std::move(message), job.user);
    } else if (!message.recalled && (!is_group(chat.key) || message.from == job.user)) {
      erase_content(state, message);
    }
  }
  if (!is_group(chat.key)) state.drop_messages(chat, job.erased_seq, last_seq);
  job.erased_seq = last_seq;
}

void leave_group(State& state, const Policy& policy, ChatState& group, const std::string& user) {
  if (state.member(group, user) != nullptr) {
    leave(state, group, user);
    ObjectWriter fields;
    fields.strings("added", {}).strings("removed", {user}).string("by", user);
    record_hooks(state, policy, group, user, {EventType::members, fields.take_fields()});
  }
  tell_members(state, group, {EventType::invalidated});
}

void remove_direct_chat(State& state, ChatState& chat, const std::string& user) {
  for (const Member* member : state.members(chat)) {
    const std::string who = member->user;
    const bool knows_of_it = member->last_pos != 0 || member->muted;
    if (who != user && knows_of_it) {
      tell(state, chat, who, {EventType::invalidated, ObjectWriter().boolean("gone", true).take_fields()});
    }
    leave(state, chat, who);
    state.set_link(who, chat.key, false);
  }
  chat.record.reset();
}

/// False if the step has to end first.
bool erase_messages(State& state, ChatState& chat, Deletion& job, DeletionCourse& course) {
  while (job.erased_seq < chat.record->last_seq) {
    if (course.omit != Omit::nothing) course.unfinished_chats.insert(chat.key);
    if (course.omit == Omit::message) {
      ++job.erased_seq;
    } else {
      erase_page(state, chat, job, course);
    }
    if (state.weight() > weight_per_step || course.messages < DeletionCourse::messages_per_page) return false;
  }
  return true;
}

/// False if the step has to end here.
bool erase_from_chat(State& state, const Policy& policy, const ChatKey& key, Deletion& job, DeletionCourse& course) {
  if (job.chat != key) job = {job.user, key};
  if (course.omit == Omit::chat) {
    course.unfinished_chats.insert(key);
  } else if (ChatState& chat = state.chat(key); chat.record) {
    if (!erase_messages(state, chat, job, course)) return false;
    if (is_group(key)) {
      leave_group(state, policy, chat, job.user);
    } else {
      remove_direct_chat(state, chat, job.user);
    }
  }
  state.set_link(job.user, key, false);
  return state.weight() <= weight_per_step;
}

void end_deletion(State& state, const DeletionCourse& course) {
  state.set_deletion(course.user, std::nullopt);
  for (const ChatKey& key : course.unfinished_chats) state.set_link(course.user, key, true);
  if (course.omit == Omit::the_user) return;
  // As if one more event had come and expired: no cursor matches now, so every device drops what it holds.
  User& user = state.user(course.user);
  user.floor = user.head = {user.head.pos + 1, state.now_ms()};
  user.deleting = false;
}

void finish_deletion(State& state, const Policy& policy, const DeletionCourse& course) {
  const std::string& id = course.user;
  if (state.user(id).blocks > 0) {
    for (const std::string& blocked : state.committed().blocked_users(id)) state.set_block(id, blocked, false);
  }
  end_deletion(state, course);
  if (policy.hooks.has(HookType::user_deleted) && course.unfinished_chats.empty()) {
    state.add_hook({.type = HookType::user_deleted, .at = state.now_ms(), .user = id});
  }
}

}  // namespace

bool continue_deletion(State& state, const Policy& policy, DeletionCourse& course) {
  std::optional<Deletion> job = state.committed().deletion();
  if (!job || job->user != course.user) course.unfinished_chats.clear();
  course.user = job ? job->user : "";
  if (!job) return false;
  if (course.omit >= Omit::rest) {
    end_deletion(state, course);
    return true;
  }
  const std::size_t limit = course.messages < DeletionCourse::messages_per_page ? 1 : chats_per_step;
  const std::vector<ChatKey> chats = state.committed().linked_chats(job->user, "", limit);
  const bool chats_done = chats.size() < limit;
  const bool within_step = std::all_of(chats.begin(), chats.end(), [&](const ChatKey& key) {
    return erase_from_chat(state, policy, key, *job, course);
  });
  // The inbox is emptied in any case. Reading it only spreads that over several steps.
  const bool reads_inbox = course.omit == Omit::nothing;
  if (within_step && chats_done && (!reads_inbox || drop_expired_events(state, job->user, UINT64_MAX))) {
    finish_deletion(state, policy, course);
  } else {
    state.set_deletion(job->user, job);
  }
  return true;
}

}  // namespace bida::chat
