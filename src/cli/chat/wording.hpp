#pragma once

#include <string>
#include <vector>

#include "bida/types.hpp"

// How `bida chat` puts the SDK's values into words. The results hold users' text as it came.
namespace bida::cli {

/// "#3 12:05 alice: hello (edited)", and an indented row for each further line, which cannot pass for a message.
std::vector<std::string> message_rows(const Message& message);

/// "alice: hello", cut to its first line and a few words.
std::string message_preview(const Message& message);

/// How far this user's own message has come: "pending", "unconfirmed", "failed: WHY", "sent", "delivered" or "read".
/// In a group the last two say who, unless it is everyone.
std::string delivery_state(const Message& message, const std::vector<Member>& members, std::uint64_t member_count);

/// `group:~team "The team" (muted)`.
std::string chat_title(const Chat& chat);

/// A row of the chat list: the title, the unread count and the last message.
std::string chat_row(const Chat& chat);

/// "send to user:bob failed (forbidden): WHY".
std::string failure_text(const Failure& failure);

/// "a, b, c", with a count in place of all but the first few. There may be more in all than have a name here.
std::string name_list(const std::vector<std::string>& names, std::size_t in_all = 0);

}  // namespace bida::cli
