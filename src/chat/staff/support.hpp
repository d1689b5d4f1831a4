#pragma once

// What a support token may do, and the audit log of what it has done.

#include <optional>
#include <string>

#include "chat/access.hpp"

namespace bida::chat {

std::optional<protocol::Error> check_support_may(const protocol::Request& request);

/// An entry of the audit log, before it has its time.
struct AuditNote {
  std::string fields;
  bool is_poll = false;  ///< it shows nobody's data and is repeated every few seconds, so many share an entry
};

/// It names users, chats and messages, and holds no text.
AuditNote describe_for_audit(const protocol::Request& request, std::optional<protocol::ErrorCode> error = std::nullopt);
/// The same for a query or a poll of someone's events. Nothing for any other call.
std::optional<AuditNote> describe_reading(const model::Call& call);
AuditNote describe_download(const std::string& file);
void record_audit(State& state, const std::string& by, const AuditNote& note);

/// Drops at most `most` entries that are past their time, and says whether that was all of them.
bool expire_audit(State& state, std::size_t most);

}  // namespace bida::chat
