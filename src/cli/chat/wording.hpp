#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bida/types.hpp"
#include "cli/chat/names.hpp"

// How `bida chat` puts the SDK's values into words. The results hold users' text as it came.
namespace bida::cli {

/// Without their line endings, and with a space for each tab. There is always one.
std::vector<std::string> text_lines(std::string_view text);

/// "#3 12:05 alice: hello (edited)", and an indented row for each further line, which cannot pass for a message.
/// Each file has such a row too. A reply that is still being written has no text here.
std::vector<std::string> message_rows(const Message& message, bool mentions_reader, Names& names);
/// The same where no profiles are at hand: with the author's id, and without the reactions.
std::vector<std::string> nameless_message_rows(const Message& message);

/// "[group:team] ", to go before a row from that chat.
std::string chat_mark(const std::string& chat);

/// "alice: hello", cut to its first line and a few words.
std::string message_preview(const Message& message, Names& names);

/// "uploading 37%" while this device has files of that message left to upload, and otherwise its state's name.
std::string unsettled_state(const Message& message);

/// How far this user's own message has come: "pending", "unconfirmed", "failed: WHY", "sent", "delivered" or "read".
/// In a group the last two say who, unless it is everyone.
std::string delivery_state(const Message& message, const std::vector<Member>& members, std::uint64_t member_count,
                           Names& names);

/// `group:~team "The team" (muted)`, or `user:17 "Ms Chen"`.
std::string chat_title(const Chat& chat, Names& names);

/// "only the owner and the moderators can write".
std::string_view writers_text(Writers writers);

/// A row of the chat list: the title, the unread counts and the last message.
std::string chat_row(const Chat& chat, Names& names);

/// "send to user:bob failed (forbidden): WHY".
std::string failure_text(const Failure& failure);

}  // namespace bida::cli
