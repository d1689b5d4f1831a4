#include "cli/chat/mentions.hpp"

#include <algorithm>
#include <cctype>

#include "cli/text.hpp"
#include "protocol/limits.hpp"
#include "protocol/names.hpp"

namespace bida::cli {
namespace {

constexpr std::string_view before_a_mention = " \t([";
constexpr std::string_view after_a_mention = ".,:;!?)]'\"";

/// `rest` is what follows an '@'.
std::string_view mentioned_id(std::string_view rest, const std::vector<Member>& members) {
  if (rest.starts_with('"')) {
    rest.remove_prefix(1);
    return take_until(rest, '"');
  }
  std::string_view word = rest.substr(0, rest.find_first_of(" \t"));
  const auto is_word = [&word](const Member& member) { return member.user == word; };
  while (!word.empty() && after_a_mention.find(word.back()) != std::string_view::npos &&
         std::ranges::none_of(members, is_word)) {
    word.remove_suffix(1);
  }
  return word;
}

// Other scripts may put no space between words.
bool is_in_word(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_' || byte == '-';
}

/// The longest name or id of those in `present` with which `rest` begins. It is empty if there is none.
std::string_view present_label(std::string_view rest, const std::vector<PresentMention>& present) {
  std::size_t longest = 0;
  for (const PresentMention& mention : present) {
    for (const std::string_view label : {std::string_view(mention.user), std::string_view(mention.name)}) {
      const bool matches = rest.starts_with(label) && (rest.size() == label.size() || !is_in_word(rest[label.size()]));
      if (matches) longest = std::max(longest, label.size());
    }
  }
  return rest.substr(0, longest);
}

}  // namespace

std::vector<std::string> mentions_in(std::string_view line, const std::vector<Member>& members,
                                     const std::vector<PresentMention>& present) {
  const std::size_t most = protocol::Limits().mentions;
  std::vector<std::string> users;
  const auto add = [&](const std::string& user) {
    if (users.size() < most && protocol::is_valid_id(user) && std::ranges::count(users, user) == 0)
      users.push_back(user);
  };
  for (std::size_t at = line.find('@'); at != std::string_view::npos; at = line.find('@', at + 1)) {
    if (at > 0 && is_in_word(line[at - 1])) continue;
    const std::string_view rest = line.substr(at + 1);
    const std::string_view label = present_label(rest, present);
    const std::string word(mentioned_id(rest, members));
    const bool is_longer_id = word.size() > label.size() && std::ranges::count(members, word, &Member::user) > 0;
    if (!label.empty() && !is_longer_id) {
      for (const PresentMention& mention : present) {
        if (mention.user == label || mention.name == label) add(mention.user);
      }
      at += label.size();
    } else if (at == 0 || before_a_mention.find(line[at - 1]) != std::string_view::npos) {
      add(word);
    }
  }
  return users;
}

bool mentions_user(const Message& message, const std::string& user) {
  return message.from != user && std::ranges::count(message.mentions, user) > 0;
}

}  // namespace bida::cli
