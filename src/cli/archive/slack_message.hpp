#pragma once

#include <optional>
#include <set>

#include "cli/archive/slack_text.hpp"

namespace bida::cli::archive {

/// A channel or a direct chat of a Slack export, and how its messages become lines of the JSON Lines format.
class SlackChat {
 public:
  /// `entry` is the chat's in channels.json or one of the like.
  SlackChat(ChatAddress address, const Json& entry, const SlackDirectory& directory);

  /// Some exports also log edits and deletions, as entries of their own. All of a chat's come before its messages.
  void note_change(const Json& entry);
  static bool is_change(const Json& entry);
  /// The `ts` of the message that a change is about.
  static std::string_view changed_ts(const Json& entry);
  /// Whether line_for() has had the changed message with that `ts`.
  [[nodiscard]] bool has_met_changed(const std::string& ts) const { return met_changed_.contains(ts); }

  /// Nothing for a message that has nothing to show.
  [[nodiscard]] std::optional<std::string> line_for(const Json& message);

 private:
  struct Change {
    std::uint64_t edits = 0;
    std::string edited_at;
    std::string text;
    bool is_deleted = false;
  };

  [[nodiscard]] bool admits(const std::string& user) const;
  [[nodiscard]] std::string reactions_of(const Json& message) const;

  ChatAddress address_;
  const SlackDirectory& directory_;
  std::set<std::string, std::less<>> pins_;
  std::map<std::string, Change, std::less<>> changes_;
  std::set<std::string> met_changed_;
};

/// Slack's id for whoever wrote it: a user, or else a bot.
std::string slack_author(const Json& message);
/// The author's name as the message itself gives it, if it does.
std::string_view slack_author_name(const Json& message);

}  // namespace bida::cli::archive
