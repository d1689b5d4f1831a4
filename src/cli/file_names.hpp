// Where a received file is saved. Its name is the sender's text, and so is never used as a path.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "bida/types.hpp"

namespace bida::cli {

/// `name` as one part of a path, which is not hidden, does not look like a flag, and is safe to show in a terminal.
std::string safe_file_name(std::string_view name);

/// Whether the user's `destination` is a folder to save into. It is if it is empty, which means the working folder.
bool names_folder(const std::filesystem::path& destination);

/// Has `download` write the file under a hidden name in `folder`, and then gives it a name that nothing has:
/// "report.pdf", or else "report (2).pdf". If one of those has the same bytes already, it gives that one.
std::filesystem::path save_in_folder(const std::filesystem::path& folder, const MessageFile& file,
                                     const std::function<void(const std::filesystem::path&)>& download);

}  // namespace bida::cli
