#include "chat/state.hpp"

#include <algorithm>

namespace bida::chat {

using namespace model;

namespace {

/// An inbox or a chat that gets a second event in one batch is likely to get more.
constexpr std::size_t events_in_a_burst = 16;
/// What an event takes in an inbox besides its own fields.
constexpr std::size_t stored_event_bytes = 16;
/// A new member takes up to four records: in the chat, in the user's two lists of chats, and that of a new user. Each
/// has the ids in its key.
constexpr std::size_t records_of_a_member = 4;
constexpr std::size_t stored_record_bytes = 48;

}  // namespace

State::UserSlot& State::user_slot(const std::string& id) {
  for (auto* recent : recent_users_) {
    if (recent != nullptr && recent->first == id) return recent->second;
  }
  auto [slot, fresh] = users_.try_emplace(id);
  recent_users_ = {&*slot, recent_users_[0]};
  if (fresh) {
    slot->second.now = slot->second.stored = source_.user(id);
    weight_ += sizeof(UserSlot);
  }
  return slot->second;
}

std::uint64_t State::append_event(const std::string& user, const Event& event, std::string_view chat) {
  UserSlot& slot = user_slot(user);
  if (slot.now.head.pos == slot.now.floor.pos) slot.now.oldest_at = now_ms_;
  slot.now.head = {slot.now.head.pos + 1, now_ms_};
  if (slot.events.size() == 1) slot.events.reserve(events_in_a_burst);
  Event& added = slot.events.emplace_back(event);
  added.chat.assign(chat);
  added.pos = slot.now.head.pos;
  added.at = now_ms_;
  ++events_added_;
  stored_bytes_ += stored_event_bytes + event.fields.size();
  weight_ += sizeof(Event) + event.fields.size() + chat.size() + event.from.size();
  return added.pos;
}

ChatState& State::chat(const ChatKey& key) {
  if (recent_chat_ != nullptr && recent_chat_->key == key) return *recent_chat_;
  auto [slot, fresh] = chats_.try_emplace(key);
  ChatState& chat = slot->second;
  if (fresh) {
    chat.key = key;
    chat.record = chat.stored_ = source_.chat(key);
    chat.all_members_loaded_ = !chat.stored_;
  }
  recent_chat_ = &chat;
  return chat;
}

GroupProfile State::profile(const ChatState& chat) {
  const auto changed = changes_.profiles.find(chat.key);
  return changed == changes_.profiles.end() ? source_.profile(chat.key) : changed->second;
}

void State::set_profile(const ChatState& chat, GroupProfile profile) {
  const std::size_t bytes = profile.data ? profile.data->size() : 0;
  weight_ += bytes;
  stored_bytes_ += bytes;
  changes_.profiles[chat.key] = std::move(profile);
}

ChatState::MemberSlot& State::member_slot(ChatState& chat, const std::string& user) {
  auto [slot, fresh] = chat.members_.try_emplace(user);
  if (fresh && !chat.all_members_loaded_) slot->second.now = slot->second.stored = source_.member(chat.key, user);
  return slot->second;
}

Member* State::member(ChatState& chat, const std::string& user) {
  std::optional<Member>& found = member_slot(chat, user).now;
  return found ? &*found : nullptr;
}

std::vector<Member*> State::members(ChatState& chat) {
  std::vector<Member*> present;
  present.reserve(chat.record ? chat.record->member_count : 0);
  const auto collect = [&] {
    present.clear();
    for (auto& [user, slot] : chat.members_) {
      if (slot.now) present.push_back(&*slot.now);
    }
  };
  collect();
  if (chat.all_members_loaded_ || !chat.record || present.size() == chat.record->member_count) return present;

  for (const Member& member : source_.members(chat.key)) {
    chat.members_.try_emplace(chat.members_.end(), member.user, ChatState::MemberSlot{member, member});
    weight_ += sizeof(ChatState::MemberSlot);
  }
  chat.all_members_loaded_ = true;
  collect();
  return present;
}

Member& State::add_member(ChatState& chat, Member member) {
  ++chat.record->member_count;
  stored_bytes_ += records_of_a_member * (stored_record_bytes + member.user.size() + chat.key.size());
  ChatState::MemberSlot& slot = member_slot(chat, member.user);
  return slot.now.emplace(std::move(member));
}

void State::remove_member(ChatState& chat, const std::string& user) {
  --chat.record->member_count;
  member_slot(chat, user).now.reset();
}

std::vector<Message> State::messages(const ChatState& chat, std::uint64_t first_seq, std::uint64_t last_seq) {
  const std::uint64_t last_stored = std::min(last_seq, chat.record->last_seq - chat.added_messages_.size());
  std::vector<Message> found;
  if (first_seq <= last_stored) found = source_.messages(chat.record->number, first_seq, last_stored);
  for (Message& message : found) {
    const auto changed = chat.changed_messages_.find(message.seq);
    if (changed != chat.changed_messages_.end()) message = changed->second;
  }
  for (const Message& added : chat.added_messages_) {
    if (added.seq >= first_seq && added.seq <= last_seq) found.push_back(added);
  }
  for (const Message& message : found) {
    const std::size_t bytes =
        sizeof(Message) + message.bodies.size() * sizeof(BodyId) + message.reactions.size() * sizeof(Reaction);
    weight_ += bytes;
    message_bytes_read_ += bytes;
  }
  return found;
}

void State::add_message(ChatState& chat, Message&& message) {
  chat.record->last_seq = message.seq;
  if (chat.added_messages_.size() == 1) chat.added_messages_.reserve(events_in_a_burst);
  chat.added_messages_.push_back(std::move(message));
}

void State::change_message(ChatState& chat, Message message) {
  auto& added = chat.added_messages_;
  const std::uint64_t seq = message.seq;
  const bool is_new = !added.empty() && seq >= added.front().seq;
  (is_new ? added.at(seq - added.front().seq) : chat.changed_messages_[seq]) = std::move(message);
}

void State::drop_messages(const ChatState& chat, std::uint64_t after_seq, std::uint64_t last_seq) {
  if (last_seq > after_seq) changes_.dropped_messages.push_back({chat.record->number, after_seq, last_seq});
}

BodyId State::add_body(std::string fields) {
  weight_ += fields.size();
  stored_bytes_ += fields.size();
  return changes_.bodies.emplace_back(source_.next_number(), std::move(fields)).first;
}

void State::erase_body(BodyId id, std::string remaining_fields) {
  weight_ += remaining_fields.capacity();
  changes_.erased_bodies[id] = std::move(remaining_fields);
}

std::optional<Verdict> State::verdict(const std::string& user, const std::string& id) {
  const UserSlot& slot = user_slot(user);
  if (id > slot.now.highest_id && protocol::is_uuid_v7(id)) return std::nullopt;
  const auto& verdicts = changes_.verdicts;
  if (const auto added = slot.other_verdicts.find(id); added != slot.other_verdicts.end()) {
    return verdicts[added->second].record;
  }
  const auto added = std::partition_point(slot.ascending_verdicts.begin(), slot.ascending_verdicts.end(),
                                          [&](std::size_t place) { return verdicts[place].id.view() < id; });
  if (added != slot.ascending_verdicts.end() && verdicts[*added].id == id) return verdicts[*added].record;
  return source_.verdict(user, id);
}

void State::add_verdict(const std::string& user, const std::string& id, Verdict verdict) {
  UserSlot& slot = user_slot(user);
  const bool highest = id > slot.now.highest_id && protocol::is_uuid_v7(id);
  if (highest) {
    slot.now.highest_id = id;
    slot.ascending_verdicts.push_back(changes_.verdicts.size());
  } else {
    slot.other_verdicts.emplace(id, changes_.verdicts.size());
  }
  stored_bytes_ += id.size() + verdict.hash.size() + verdict.detail.size();
  changes_.verdicts.push_back({user, id, std::move(verdict), highest});
  weight_ += sizeof(Changes::OfVerdict);
}

bool State::blocks(const std::string& blocker, const std::string& user) {
  if (this->user(blocker).blocks == 0) return false;
  const Changes::Pair pair{blocker, user};
  if (const auto changed = changes_.blocks.find(pair); changed != changes_.blocks.end()) return changed->second;
  auto [stored, fresh] = stored_blocks_.try_emplace(pair);
  if (fresh) stored->second = source_.blocks(blocker, user);
  return stored->second;
}

void State::set_block(const std::string& blocker, const std::string& user, bool on) {
  std::uint64_t& count = this->user(blocker).blocks;
  count = on ? count + 1 : count - 1;
  changes_.blocks[{blocker, user}] = on;
  note_relations_changed(blocker);
}

void State::set_link(const std::string& user, const ChatKey& chat, bool on) {
  changes_.links[{user, chat}] = on;
}

void State::set_deletion(const std::string& user, std::optional<Deletion> deletion) {
  changes_.deletions[user] = std::move(deletion);
}

void State::add_hook(Hook hook) {
  weight_ += sizeof(Hook) + hook.chat.size() + hook.fields.size();
  changes_.hooks.push_back(std::move(hook));
}

void State::take_changes_of(ChatState& chat) {
  for (auto& [user, slot] : chat.members_) {
    if (slot.now == slot.stored) continue;
    changes_.members.push_back({chat.key, user, std::move(slot.now), slot.stored ? slot.stored->last_pos : 0});
  }
  if (!chat.added_messages_.empty() || !chat.changed_messages_.empty()) {
    Changes::OfMessages messages{chat.record->number, std::move(chat.added_messages_)};
    for (auto& [seq, message] : chat.changed_messages_) messages.changed.push_back(std::move(message));
    changes_.messages.push_back(std::move(messages));
  }
  if (chat.record != chat.stored_) changes_.chats.push_back({chat.key, std::move(chat.record)});
}

Changes State::take_changes() {
  changes_.users.reserve(users_.size());
  for (auto& [id, slot] : users_) {
    if (slot.now == slot.stored) continue;
    changes_.users.push_back({id, std::move(slot.now), slot.stored.floor.pos, std::move(slot.events)});
  }
  for (auto& [key, chat] : chats_) take_changes_of(chat);
  return std::move(changes_);
}

}  // namespace bida::chat
