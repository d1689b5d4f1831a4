// Where a received file is saved. Its name is the sender's text, and so is never used as a path.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace bida::cli {

/// `name` as one part of a path, which is not hidden, does not look like a flag, and is safe to show in a terminal.
std::string safe_file_name(std::string_view name);

/// Whether the user's `destination` is a folder to save into. It is if it is empty, which means the working folder.
bool names_folder(const std::filesystem::path& destination);

/// A path in `folder` that nothing has yet, for a file of that name: "report.pdf", or else "report (2).pdf".
std::filesystem::path free_path_in(const std::filesystem::path& folder, std::string_view name);

}  // namespace bida::cli
