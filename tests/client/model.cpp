#include "client/model.hpp"

#include <algorithm>
#include <sstream>

namespace bida::test {
namespace {

void blank(Message& message) {
  message = {.seq = message.seq, .from = message.from, .id = message.id, .recalled = true};
}

void withdraw(Message& message, const std::string& emoji, const std::string& user) {
  std::erase(message.reactions[emoji], user);
  if (message.reactions[emoji].empty()) message.reactions.erase(emoji);
}

}  // namespace

void describe(Sight& sight, const Chat& chat, const std::vector<Message>& messages,
              const std::vector<std::string>& members) {
  std::ostringstream head;
  head << chat.chat << " lastSeq=" << chat.last_seq << " readSeq=" << chat.read_seq << " unread=" << chat.unread
       << " muted=" << chat.muted << " name=" << chat.name << " owner=" << chat.owner
       << " last=" << (chat.last ? chat.last->id + ':' + chat.last->text : "") << " members=";
  for (const std::string& member : members) head << member << ',';
  sight.push_back(head.str());
  for (const Message& message : messages) {
    std::ostringstream line;
    line << "  " << message.seq << ' ' << message.id << ' ' << message.from << " text=" << message.text
         << " data=" << message.data << " replyTo=" << message.reply_to << " rev=" << message.rev
         << " recalled=" << message.recalled << ' ' << to_string(message.state);
    for (const auto& [emoji, users] : message.reactions) {
      for (const std::string& user : users) line << ' ' << emoji << user;
    }
    sight.push_back(line.str());
  }
}

Model::Room& Model::room(const std::string& user, const std::string& chat) {
  if (chat.starts_with("group:")) return rooms_[chat];
  const std::string other = chat.substr(chat.find(':') + 1);
  Room& direct = rooms_[std::min(user, other) + '&' + std::max(user, other)];
  direct.seats[user].chat = chat;
  direct.seats[other].chat = "user:" + user;
  return direct;
}

void Model::send(const std::string& user, const std::string& chat, const Draft& draft) {
  Room& to = room(user, chat);
  to.messages.push_back({.seq = to.messages.size() + 1,
                         .from = user,
                         .id = draft.id,
                         .text = draft.text,
                         .data = draft.data,
                         .reply_to = draft.reply_to});
  for (auto& [member, seat] : to.seats) seat.moved_at = ++clock_;
}

void Model::edit(const std::string& user, const std::string& chat, std::uint64_t seq, const std::string& text) {
  Message& message = room(user, chat).messages.at(seq - 1);
  message.text = text;
  message.data.clear();
  ++message.rev;
}

void Model::recall(const std::string& user, const std::string& chat, std::uint64_t seq) {
  blank(room(user, chat).messages.at(seq - 1));
}

void Model::react(const std::string& user, const std::string& chat, std::uint64_t seq, const std::string& emoji,
                  bool on) {
  Message& message = room(user, chat).messages.at(seq - 1);
  if (!on) return withdraw(message, emoji, user);
  auto& users = message.reactions[emoji];
  if (std::count(users.begin(), users.end(), user) == 0) users.push_back(user);
}

void Model::read(const std::string& user, const std::string& chat, std::uint64_t seq) {
  Seat& seat = room(user, chat).seats.at(user);
  seat.read_seq = std::max(seat.read_seq, seq);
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
  group.seats.try_emplace(user, Seat{chat, group.full_history ? 1 : last + 1, last, false, now, now});
}

void Model::remove(const std::string& chat, const std::string& user) {
  Room& group = rooms_.at(chat);
  group.seats.erase(user);
  if (group.owner != user) return;
  const auto eldest = std::min_element(group.seats.begin(), group.seats.end(), [](const auto& a, const auto& b) {
    return a.second.joined_at < b.second.joined_at;
  });
  group.owner = eldest == group.seats.end() ? "" : eldest->first;
}

void Model::rename(const std::string& chat, const std::string& name) {
  rooms_.at(chat).name = name;
}

void Model::delete_user(const std::string& user) {
  std::erase_if(
      rooms_, [&](const auto& room) { return !room.first.starts_with("group:") && room.second.seats.contains(user); });
  for (auto& [chat, group] : rooms_) {
    for (Message& message : group.messages) {
      if (message.from == user) blank(message);
      const auto reactions = message.reactions;
      for (const auto& [emoji, users] : reactions) withdraw(message, emoji, user);
    }
    if (group.seats.contains(user)) remove(chat, user);
  }
}

Sight Model::sight_of(const std::string& user) const {
  std::map<int, const Room*, std::greater<>> listed;
  for (const auto& [key, room] : rooms_) {
    if (room.seats.contains(user) && room.seats.at(user).moved_at != 0) listed[room.seats.at(user).moved_at] = &room;
  }
  Sight sight;
  for (const auto& [moved_at, room] : listed) {
    const Seat& seat = room->seats.at(user);
    Chat chat{seat.chat, room->messages.size(), seat.read_seq, 0, {}, seat.muted, room->name, "", room->owner};
    std::vector<Message> visible;
    for (const Message& message : room->messages) {
      if (message.seq < seat.first_seq) continue;
      visible.push_back(message);
      chat.last = message;
      if (message.seq > seat.read_seq && message.from != user && !message.recalled) ++chat.unread;
    }
    std::vector<std::string> members;
    for (const auto& [member, unused] : room->seats) members.push_back(member);
    describe(sight, chat, visible, members);
  }
  return sight;
}

}  // namespace bida::test
