#include "client/model.hpp"

#include <algorithm>
#include <sstream>

namespace bida::test {
namespace {

void unreact(Message& message, const std::string& emoji, const std::string& user) {
  std::erase(message.reactions[emoji], user);
  if (message.reactions[emoji].empty()) message.reactions.erase(emoji);
}

}  // namespace

void describe(Sight& sight, const Chat& chat, const std::vector<Message>& messages,
              const std::vector<Member>& members) {
  std::ostringstream head;
  head << chat.chat << " lastSeq=" << chat.last_seq << " readSeq=" << chat.read_seq << " unread=" << chat.unread
       << " muted=" << chat.muted << " name=" << chat.name << " owner=" << chat.owner
       << " last=" << (chat.last ? chat.last->id + ':' + chat.last->text : "") << " writers=" << to_string(chat.writers)
       << " mentions=" << chat.mentions << " firstMention=" << chat.first_mention << " count=" << chat.member_count;
  for (const Member& member : members) head << (member.role == Role::moderator ? " *" : " +") << member.user;
  for (const std::string& moderator : chat.moderators) head << " moderator=" << moderator;
  for (const std::uint64_t pin : chat.pins) head << " pin=" << pin;
  sight.push_back(head.str());
  for (const Message& message : messages) {
    std::ostringstream line;
    line << "  " << message.seq << ' ' << message.id << ' ' << message.from << " text=" << message.text
         << " data=" << message.data << " replyTo=" << message.reply_to << " rev=" << message.rev
         << " recalled=" << message.recalled << " streaming=" << message.streaming
         << " interrupted=" << message.interrupted << ' ' << to_string(message.state);
    for (const std::string& user : message.mentions) line << " @" << user;
    for (const auto& [emoji, users] : message.reactions) {
      for (const std::string& user : users) line << ' ' << emoji << user;
    }
    sight.push_back(line.str());
  }
}

bool Model::Room::is_reader(const std::string& user) const {
  return writers != Writers::all && user != owner && seats.at(user).role != Role::moderator;
}

bool Model::Room::may_see(const std::string& user, const std::string& other) const {
  return user == other || !is_reader(user) || !is_reader(other);
}

void Model::Room::withdraw(Message& message) {
  message = {.seq = message.seq, .from = message.from, .id = message.id, .recalled = true};
  std::erase(pins, message.seq);
  for (auto& [user, seat] : seats) seat.mentions.erase(message.seq);
}

void Model::set_mentions(Room& in, Message& message, const std::vector<std::string>& users) const {
  for (auto& [user, seat] : in.seats) {
    const bool is_mentioned = std::ranges::count(users, user) > 0;
    const bool is_news = std::ranges::count(message.mentions, user) == 0 && !blocks_.contains({user, message.from});
    const bool is_unread = user != message.from && message.seq > seat.read_seq && message.seq >= seat.first_seq;
    if (is_mentioned && is_news && is_unread) seat.mentions.insert(message.seq);
    if (!is_mentioned) seat.mentions.erase(message.seq);
  }
  message.mentions = users;
}

Model::Room& Model::room(const std::string& user, const std::string& chat) {
  if (chat.starts_with("group:")) return rooms_[chat];
  const std::string other = chat.substr(chat.find(':') + 1);
  Room& direct = rooms_[std::min(user, other) + '&' + std::max(user, other)];
  direct.seats[user].chat = chat;
  direct.seats[other].chat = "user:" + user;
  return direct;
}

void Model::send(const std::string& user, const std::string& chat, const Draft& draft, bool streaming) {
  Room& to = room(user, chat);
  to.messages.push_back({.seq = to.messages.size() + 1,
                         .from = user,
                         .id = draft.id,
                         .text = draft.text,
                         .data = draft.data,
                         .reply_to = draft.reply_to,
                         .streaming = streaming});
  set_mentions(to, to.messages.back(), draft.mentions);
  for (auto& [member, seat] : to.seats) seat.moved_at = ++clock_;
}

void Model::edit(const std::string& user, const std::string& chat, std::uint64_t seq, const Content& content,
                 bool interrupted) {
  Room& in = room(user, chat);
  Message& message = in.messages.at(seq - 1);
  message.text = content.text;
  message.data = content.data;
  set_mentions(in, message, content.mentions);
  if (!message.streaming) ++message.rev;
  message.streaming = false;
  message.interrupted = interrupted;
}

void Model::pin(const std::string& user, const std::string& chat, std::uint64_t seq, bool on) {
  std::vector<std::uint64_t>& pins = room(user, chat).pins;
  if (!on) std::erase(pins, seq);
  if (on && std::ranges::count(pins, seq) == 0) pins.push_back(seq);
}

void Model::clear(const std::string& user, const std::string& chat, std::uint64_t seq) {
  Room& in = room(user, chat);
  Seat& seat = in.seats.at(user);
  seat.first_seq = std::max(seat.first_seq, seq + 1);
  seat.mentions.erase(seat.mentions.begin(), seat.mentions.upper_bound(seq));
  if (seq == in.messages.size()) seat.moved_at = 0;
}

void Model::block(const std::string& user, const std::string& other, bool on) {
  blocks_.erase({user, other});
  if (on) blocks_.emplace(user, other);
}

void Model::recall(const std::string& user, const std::string& chat, std::uint64_t seq) {
  Room& in = room(user, chat);
  in.withdraw(in.messages.at(seq - 1));
}

void Model::react(const std::string& user, const std::string& chat, std::uint64_t seq, const std::string& emoji,
                  bool on) {
  Message& message = room(user, chat).messages.at(seq - 1);
  if (!on) return unreact(message, emoji, user);
  auto& users = message.reactions[emoji];
  if (std::count(users.begin(), users.end(), user) == 0) users.push_back(user);
}

void Model::read(const std::string& user, const std::string& chat, std::uint64_t seq) {
  Seat& seat = room(user, chat).seats.at(user);
  seat.read_seq = std::max(seat.read_seq, seq);
  seat.mentions.erase(seat.mentions.begin(), seat.mentions.upper_bound(seq));
}

void Model::mute(const std::string& user, const std::string& chat, bool on) {
  room(user, chat).seats.at(user).muted = on;
}

void Model::create(const std::string& owner, const std::string& chat, bool full_history) {
  rooms_[chat] = {.owner = owner, .full_history = full_history};
  add(chat, owner);
}

void Model::add(const std::string& chat, const std::string& user) {
  Room& group = rooms_.at(chat);
  const std::uint64_t last = group.messages.size();
  const int now = ++clock_;
  group.seats.try_emplace(user, Seat{chat, group.full_history ? 1 : last + 1, last, false, now});
}

void Model::remove(const std::string& chat, const std::string& user) {
  rooms_.at(chat).seats.erase(user);
}

void Model::update(const std::string& chat, const GroupUpdate& update) {
  Room& group = rooms_.at(chat);
  group.name = update.name.value_or(group.name);
  group.owner = update.owner.value_or(group.owner);
  group.writers = update.writers.value_or(group.writers);
}

void Model::delete_user(const std::string& user) {
  std::erase_if(
      rooms_, [&](const auto& room) { return !room.first.starts_with("group:") && room.second.seats.contains(user); });
  for (auto& [chat, group] : rooms_) {
    for (Message& message : group.messages) {
      if (message.from == user) {
        group.withdraw(message);
        message.from = "~deleted";
      }
      const auto reactions = message.reactions;
      for (const auto& [emoji, users] : reactions) unreact(message, emoji, user);
    }
    if (group.seats.contains(user)) remove(chat, user);
  }
}

Chat Model::Room::entry_for(const std::string& user) const {
  const Seat& seat = seats.at(user);
  Chat chat{.chat = seat.chat,
            .last_seq = messages.size(),
            .read_seq = seat.read_seq,
            .muted = seat.muted,
            .name = name,
            .owner = owner,
            .member_count = seat.chat.starts_with("group:") ? seats.size() : 0,
            .writers = writers,
            .pins = pins,
            .mentions = seat.mentions.size(),
            .first_mention = seat.mentions.empty() ? 0 : *seat.mentions.begin()};
  std::erase_if(chat.pins, [&](std::uint64_t seq) { return seq < seat.first_seq; });
  for (const auto& [member, other] : seats) {
    if (other.role == Role::moderator) chat.moderators.push_back(member);
  }
  return chat;
}

Sight Model::sight_of(const std::string& user) const {
  std::map<int, const Room*, std::greater<>> listed;
  for (const auto& [key, room] : rooms_) {
    if (room.seats.contains(user) && room.seats.at(user).moved_at != 0) listed[room.seats.at(user).moved_at] = &room;
  }
  Sight sight;
  for (const auto& [moved_at, room] : listed) {
    const Seat& seat = room->seats.at(user);
    Chat chat = room->entry_for(user);
    std::vector<Message> visible;
    for (const Message& message : room->messages) {
      if (message.seq < seat.first_seq) continue;
      visible.push_back(message);
      chat.last = message;
      if (message.seq > seat.read_seq && message.from != user && !message.recalled) ++chat.unread;
    }
    std::vector<Member> members;
    for (const auto& [member, other] : room->seats) {
      if (room->may_see(user, member)) members.push_back({.user = member, .role = other.role});
    }
    describe(sight, chat, visible, members);
  }
  return sight;
}

std::optional<Profile> Model::profile_for(const std::string& user, const std::string& other) const {
  bool is_known = user == other;
  for (const auto& [key, room] : rooms_) {
    if (!room.seats.contains(user)) continue;
    const bool has_written = std::ranges::count(room.messages, other, &Message::from) > 0;
    const bool is_there = key.starts_with("group:") || !room.messages.empty();
    is_known |= has_written || (is_there && room.seats.contains(other) && room.may_see(user, other));
  }
  if (!is_known) return std::nullopt;
  return Profile{.user = other, .name = names_.contains(other) ? names_.at(other) : ""};
}

}  // namespace bida::test
