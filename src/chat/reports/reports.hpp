#pragma once

#include <string>

#include "chat/rules.hpp"

namespace bida::chat {

/// Ends at most `most` of the reports from before `cutoff_ms`, and says whether that was all of them.
bool expire_reports(State& state, std::uint64_t cutoff_ms, std::size_t most);
/// Erases what a user who is deleted has written in their reports. The reports stay open.
void erase_reasons(State& state, const std::string& user);

/// The message as it is now and its earlier versions, as the JSON fields `message` and `versions`.
std::string copy_for_report(State& state, Message message);

}  // namespace bida::chat
