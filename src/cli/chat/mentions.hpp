#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bida/types.hpp"

namespace bida::cli {

/// A user whom a message mentions before it is edited.
struct PresentMention {
  std::string user;
  std::string name;
};

/// The ids that a typed line mentions, as `@bob` or `@"dave d"` at the start of a word. Punctuation behind an id is no
/// part of it, unless one of `members` is spelled that way. An `@` with the name or id of one of `present` stands for
/// that user.
std::vector<std::string> mentions_in(std::string_view line, const std::vector<Member>& members,
                                     const std::vector<PresentMention>& present = {});

/// Whether someone else's message mentions `user`.
bool mentions_user(const Message& message, const std::string& user);

}  // namespace bida::cli
