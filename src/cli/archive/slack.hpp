#pragma once

#include "cli/archive/source.hpp"

namespace bida::cli::archive {

/// What becomes a Slack user's id in Bida. With the last two, a channel's name becomes its group's id.
enum class SlackIds : std::uint8_t { id, name, email };

/// Throws std::invalid_argument for another word.
SlackIds slack_ids_named(const std::string& name);

/// Whether it is a folder or a zip file.
bool is_slack_export(const fs::path& path);
std::unique_ptr<Source> open_slack_export(const fs::path& path, SlackIds ids);

}  // namespace bida::cli::archive
