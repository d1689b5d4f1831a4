#pragma once

// Users who join a group or leave it, and who is told of that.

#include <optional>
#include <string>
#include <vector>

#include "chat/rules.hpp"

namespace bida::chat {

/// The refusal for adding these users, none of whom is a member. The group need not have a record yet.
std::optional<protocol::Error> check_newcomers(const Context& context, ChatState& group,
                                               const std::vector<std::string>& newcomers);
void admit(const Context& context, ChatState& group, const std::vector<std::string>& newcomers);

}  // namespace bida::chat
