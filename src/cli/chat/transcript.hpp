#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "bida/client.hpp"
#include "cli/chat/console.hpp"
#include "cli/chat/names.hpp"
#include "cli/chat/wording.hpp"

namespace bida::cli {

/// How many of a chat's messages are shown when it is opened.
constexpr std::size_t opening_messages = 20;

bool is_muted(const Client& client, const std::string& chat);

/// Prints messages from the local store. It remembers how far the open chat has been shown, and marks that as read.
/// A streamed reply is printed when it has ended, and stays unread until then.
class Transcript {
 public:
  Transcript(Client& client, Console& console, Names& names, Wait patience)
      : client_(client), console_(console), names_(names), patience_(std::move(patience)) {}

  /// The open chat; empty when there is none.
  [[nodiscard]] const std::string& chat() const { return chat_; }
  /// Makes `chat` the open one, with nothing of it shown yet.
  void start_over(std::string chat);

  /// The open chat's entry. That of a group which was cleared off the list comes from the server.
  [[nodiscard]] std::optional<Chat> entry();
  /// Has the server asked again. Returns whether that matters, because the open chat is a group that is not listed.
  bool outdate_entry();

  /// The most recent chats.
  void show_chats(std::size_t count);
  /// The open chat's newest messages as they are now, with the state of this user's own.
  void show_view(std::size_t count);
  /// The messages before the oldest that was shown.
  void show_older(std::size_t count);
  /// The messages after the newest that was shown. Events are known to have come up to the seq `known_through`.
  void show_new(std::uint64_t known_through);
  /// Someone else's message in a chat that is not open. Only a mention gets through a mute.
  void show_elsewhere(const std::string& chat, std::uint64_t seq);
  /// The streamed replies, of any chat, that have ended since they were passed over.
  void show_ended_streams();
  /// A streamed reply that its writer has closed, unless this run has printed it so.
  void show_closed_stream(const std::string& chat, std::uint64_t seq);
  /// Status rows for the open chat's replies that are being written.
  [[nodiscard]] std::vector<std::string> stream_rows() const;
  void show_pins();
  /// The unread messages of all chats that mention this user.
  void show_mentions();
  /// The newest matches, from the server.
  void show_search(const SearchQuery& query);
  /// The search that shows the next matches. Nothing if the last one has shown all of its own.
  [[nodiscard]] std::optional<SearchQuery> rest_of_search() const { return rest_of_search_; }
  /// The message as this device holds it, or else as the server has it, if that can be asked now.
  [[nodiscard]] std::optional<Message> find_message(const std::string& chat, std::uint64_t seq) const;
  /// For an edit that failed with `conflict`: the message as it stands, and the text that /retry would put in its
  /// place.
  void show_conflict(const Failure& failure);

 private:
  using Place = std::pair<std::string, std::uint64_t>;  // chat, seq

  [[nodiscard]] std::string prefix_of(const std::string& chat) const { return chat == chat_ ? "" : chat_mark(chat); }
  [[nodiscard]] bool gets_through_mute(const Message& message) const;
  [[nodiscard]] bool is_shown_elsewhere(const Message& message) const;
  [[nodiscard]] Result<std::optional<Message>> look_up(const std::string& chat, std::uint64_t seq) const;
  void load_entry();
  void note_unread_streams();
  [[nodiscard]] std::string header();
  [[nodiscard]] std::vector<Message> unread_mentions(const Chat& chat) const;
  void load_authors(const std::vector<Message>& messages);
  void print_when_ended(const Message& message);
  [[nodiscard]] bool may_come_first(const Message& message) const;
  void load_back_to(std::uint64_t seq);
  void print(const Message& message, const std::string& prefix = "", const std::string& suffix = "");
  void print_with_states(const std::vector<Message>& messages);
  void mark_shown_read();

  Client& client_;
  Console& console_;
  Names& names_;
  Wait patience_;
  std::string chat_;
  std::uint64_t oldest_shown_ = 0;
  std::uint64_t newest_shown_ = 0;
  std::uint64_t read_through_ = 0;
  std::set<Place> streaming_;  // These have yet to be printed with their text.
  /// The messages that were printed last with their text. One that was interrupted has a hash of that text.
  std::map<Place, std::optional<std::size_t>> printed_;
  std::deque<Place> printed_order_;
  std::optional<SearchQuery> rest_of_search_;
  std::optional<Chat> entry_;
  bool entry_is_outdated_ = true;
};

}  // namespace bida::cli
