#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bida::cli::archive {

/// The emoji that Slack calls `name`, such as "tada" or "+1::skin-tone-3". Nothing for a workspace's own emoji, and for
/// the rarer ones whose name in Slack is not their name in Unicode.
std::optional<std::string> slack_emoji(std::string_view name);

}  // namespace bida::cli::archive
