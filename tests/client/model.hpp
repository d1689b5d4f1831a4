// The chat rules at their simplest, to compare devices with. The server decides which requests are allowed; the model
// is told of those that were, and says what each user must then see.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "bida/types.hpp"

namespace bida::test {

/// All that one user sees, as lines of text that a failing test can show.
using Sight = std::vector<std::string>;

void describe(Sight& sight, const Chat& chat, const std::vector<Message>& messages,
              const std::vector<std::string>& members);

class Model {
 public:
  void send(const std::string& user, const std::string& chat, const Draft& draft);
  void edit(const std::string& user, const std::string& chat, std::uint64_t seq, const std::string& text);
  void recall(const std::string& user, const std::string& chat, std::uint64_t seq);
  void react(const std::string& user, const std::string& chat, std::uint64_t seq, const std::string& emoji, bool on);
  void read(const std::string& user, const std::string& chat, std::uint64_t seq);
  void mute(const std::string& user, const std::string& chat, bool on);
  void create(const std::string& owner, const std::string& chat, bool full_history);
  void add(const std::string& chat, const std::string& user);
  void remove(const std::string& chat, const std::string& user);
  void rename(const std::string& chat, const std::string& name);
  void delete_user(const std::string& user);

  std::uint64_t last_seq(const std::string& user, const std::string& chat) { return room(user, chat).messages.size(); }
  Sight sight_of(const std::string& user) const;

 private:
  struct Seat {
    std::string chat{};  // As this user names it.
    std::uint64_t first_seq = 1;
    std::uint64_t read_seq = 0;
    bool muted = false;
    int joined_at = 0;
    int moved_at = 0;  // 0 while it is not listed.
  };

  struct Room {
    std::vector<Message> messages{};
    std::map<std::string, Seat> seats{};
    std::string name{};
    std::string owner{};
    bool full_history = false;
  };

  Room& room(const std::string& user, const std::string& chat);

  std::map<std::string, Room> rooms_;
  int clock_ = 0;
};

}  // namespace bida::test
