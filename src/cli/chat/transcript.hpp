#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "bida/client.hpp"
#include "cli/chat/console.hpp"

namespace bida::cli {

/// How many of a chat's messages are shown when it is opened.
constexpr std::size_t opening_messages = 20;

bool is_muted(const Client& client, const std::string& chat);

/// Prints messages from the local store. It remembers how far the open chat has been shown, and marks that as read.
class Transcript {
 public:
  Transcript(Client& client, Console& console, Wait patience)
      : client_(client), console_(console), patience_(std::move(patience)) {}

  /// The open chat; empty when there is none.
  [[nodiscard]] const std::string& chat() const { return chat_; }
  /// Makes `chat` the open one, with nothing of it shown yet.
  void start_over(std::string chat);

  /// The most recent chats.
  void show_chats(std::size_t count);
  /// The open chat's newest messages as they are now, with the state of this user's own.
  void show_view(std::size_t count);
  /// The messages before the oldest that was shown.
  void show_older(std::size_t count);
  /// The messages after the newest that was shown. Events are known to have come up to the seq `known_through`.
  void show_new(std::uint64_t known_through);
  /// Someone else's message in a chat that is not open, unless that is muted.
  void show_elsewhere(const std::string& chat, std::uint64_t seq);
  /// The message as this device holds it, or else as the server has it, if that can be asked now.
  [[nodiscard]] std::optional<Message> find_message(const std::string& chat, std::uint64_t seq) const;
  /// For an edit that failed with `conflict`: the message as it stands, and the text that /retry would put in its
  /// place.
  void show_conflict(const Failure& failure);

 private:
  [[nodiscard]] bool may_come_first(const Message& message) const;
  void load_back_to(std::uint64_t seq);
  void print(const Message& message, const std::string& prefix = "", const std::string& suffix = "");
  void print_with_states(const std::vector<Message>& messages);
  void mark_shown_read();

  Client& client_;
  Console& console_;
  Wait patience_;
  std::string chat_;
  std::uint64_t oldest_shown_ = 0;
  std::uint64_t newest_shown_ = 0;
};

}  // namespace bida::cli
