// The chat rules at their simplest, to compare devices with. The server decides which requests are allowed; the model
// is told of those that were, and says what each user must then see.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bida/types.hpp"

namespace bida::test {

/// All that one user sees, as lines of text that a failing test can show.
using Sight = std::vector<std::string>;

void describe(Sight& sight, const Chat& chat, const std::vector<Message>& messages, const std::vector<Member>& members);

class Model {
 public:
  void send(const std::string& user, const std::string& chat, const Draft& draft, bool streaming = false);
  void edit(const std::string& user, const std::string& chat, std::uint64_t seq, const Content& content,
            bool interrupted = false);
  void pin(const std::string& user, const std::string& chat, std::uint64_t seq, bool on);
  void clear(const std::string& user, const std::string& chat, std::uint64_t seq);
  void block(const std::string& user, const std::string& other, bool on);
  void set_name(const std::string& user, const std::string& name) { names_[user] = name; }
  void set_role(const std::string& chat, const std::string& user, Role role) {
    rooms_.at(chat).seats.at(user).role = role;
  }
  void recall(const std::string& user, const std::string& chat, std::uint64_t seq);
  void react(const std::string& user, const std::string& chat, std::uint64_t seq, const std::string& emoji, bool on);
  void read(const std::string& user, const std::string& chat, std::uint64_t seq);
  void mute(const std::string& user, const std::string& chat, bool on);
  void create(const std::string& owner, const std::string& chat, bool full_history);
  void add(const std::string& chat, const std::string& user);
  /// The user is not the owner.
  void remove(const std::string& chat, const std::string& user);
  void update(const std::string& chat, const GroupUpdate& update);
  void delete_user(const std::string& user);

  std::uint64_t last_seq(const std::string& user, const std::string& chat) { return room(user, chat).messages.size(); }
  std::string owner_of(const std::string& chat) const { return rooms_.at(chat).owner; }
  Sight sight_of(const std::string& user) const;
  /// Nothing if `user` does not know the other.
  std::optional<Profile> profile_for(const std::string& user, const std::string& other) const;

 private:
  struct Seat {
    std::string chat{};  // As this user names it.
    std::uint64_t first_seq = 1;
    std::uint64_t read_seq = 0;
    bool muted = false;
    int moved_at = 0;  // 0 while it is not listed.
    Role role = Role::member;
    std::set<std::uint64_t> mentions{};  // The unread ones.
  };

  struct Room {
    std::vector<Message> messages{};
    std::map<std::string, Seat> seats{};
    std::string name{};
    std::string owner{};
    bool full_history = false;
    Writers writers = Writers::all;
    std::vector<std::uint64_t> pins{};

    bool is_reader(const std::string& user) const;
    bool may_see(const std::string& user, const std::string& other) const;
    void withdraw(Message& message);
    Chat entry_for(const std::string& user) const;
  };

  Room& room(const std::string& user, const std::string& chat);
  void set_mentions(Room& in, Message& message, const std::vector<std::string>& users) const;

  std::map<std::string, Room> rooms_;
  std::map<std::string, std::string> names_;
  std::set<std::pair<std::string, std::string>> blocks_;  // The blocker is first.
  int clock_ = 0;
};

}  // namespace bida::test
