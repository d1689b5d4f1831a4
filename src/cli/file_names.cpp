#include "cli/file_names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/text.hpp"

namespace bida::cli {
namespace {

// Together they leave room for a number within the 255 bytes that file systems allow.
constexpr std::size_t longest_stem_bytes = 200;
constexpr std::size_t longest_extension_bytes = 16;

/// With its dot, or empty.
std::string_view extension_of(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  const bool has_one = dot != std::string_view::npos && dot > 0 && name.size() - dot <= longest_extension_bytes;
  return has_one ? name.substr(dot) : std::string_view();
}

}  // namespace

std::string safe_file_name(std::string_view name) {
  name.remove_prefix(name.find_last_of("/\\") + 1);
  std::string safe = printable(trim(name));
  std::ranges::replace(safe, '\\', '_');  // The only backslashes left are those of printable()'s escapes.
  if (safe.find_first_not_of('.') == std::string::npos) return "file";
  if (safe.starts_with('.') || safe.starts_with('-') || safe.starts_with('~')) safe.insert(0, "_");
  const std::string_view extension = extension_of(safe);
  const std::string_view stem = std::string_view(safe).substr(0, safe.size() - extension.size());
  return fmt::format("{}{}", first_bytes(stem, longest_stem_bytes), extension);
}

bool names_folder(const std::filesystem::path& destination) {
  std::error_code ignored;
  return !destination.has_filename() || std::filesystem::is_directory(destination, ignored);
}

std::filesystem::path free_path_in(const std::filesystem::path& folder, std::string_view name) {
  const std::string safe = safe_file_name(name);
  const std::string_view extension = extension_of(safe);
  const std::string_view stem = std::string_view(safe).substr(0, safe.size() - extension.size());
  std::filesystem::path path = folder / safe;
  std::error_code ignored;
  for (int number = 2; exists(std::filesystem::symlink_status(path, ignored)); ++number) {
    path = folder / fmt::format("{} ({}){}", stem, number, extension);
  }
  return path;
}

}  // namespace bida::cli
