#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/archive/format.hpp"

namespace bida::cli::archive {

/// Who and what a Slack export's ids stand for.
struct SlackDirectory {
  struct User {
    std::string id;  ///< In Bida.
    std::string name;
  };

  std::map<std::string, User, std::less<>> users;
  std::map<std::string, std::string, std::less<>> channel_names;

  /// One whom the export does not list keeps their id in Slack.
  [[nodiscard]] std::string id_of(std::string_view user) const {
    const auto found = users.find(user);
    return found == users.end() ? std::string(user) : found->second.id;
  }
};

struct PlainText {
  std::string text;
  std::vector<std::string> mentions;  ///< Bida's ids, each once.
};

/// Turns Slack's markup for users, channels, links and emoji into plain text.
PlainText plain_text(std::string_view markup, const SlackDirectory& directory);

/// All that a Slack message shows: its text, what a bot has attached, and a line for each file.
PlainText text_of_slack_message(const Json& message, const SlackDirectory& directory);

/// The first of those fields that is a string and not empty.
std::string_view first_text(const Json& object, std::initializer_list<std::string_view> names);

}  // namespace bida::cli::archive
