#pragma once

#include <optional>
#include <string>

#include "chat/rules.hpp"

namespace bida::chat {

GroupProfile profile_of(State& state, const ChatState& group);
/// A group's `name`, `data`, `owner` and `writers` as JSON fields, where it has them.
std::string group_fields(const Chat& group, const GroupProfile& profile);
/// Tells all members those fields.
void announce_details(State& state, ChatState& group);

protocol::Error managers_only();
/// Nobody is put into a group, or in charge of one, by a user whom they have blocked.
std::optional<protocol::Error> check_not_blocked_by(const Context& context, const std::string& user);

}  // namespace bida::chat
