#include "cli/file_names.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "cli/text.hpp"
#include "client/files/part_file.hpp"
#include "files/rollback.hpp"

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

bool has_same_bytes(const std::filesystem::path& found, const std::filesystem::path& saved) {
  std::error_code ignored;
  if (!is_regular_file(symlink_status(found, ignored)) || file_size(found, ignored) != file_size(saved)) return false;
  std::ifstream first(found, std::ios::binary);
  std::ifstream second(saved, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return std::equal(Bytes(first), Bytes(), Bytes(second), Bytes());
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

// The name is chosen last, since another download may take one meanwhile.
std::filesystem::path save_in_folder(const std::filesystem::path& folder, const MessageFile& file,
                                     const std::function<void(const std::filesystem::path&)>& download) {
  const std::filesystem::path absolute_folder = absolute(folder / ".");
  if (!is_directory(absolute_folder)) throw std::invalid_argument("there is no folder " + folder.string());
  const std::filesystem::path whole = folder / (".bida-" + safe_file_name(file.id));
  download(whole);
  const files::Rollback remove_whole([&] { ::unlink(whole.c_str()); });

  const std::string safe = safe_file_name(file.name);
  const std::string_view extension = extension_of(safe);
  const std::string_view stem = std::string_view(safe).substr(0, safe.size() - extension.size());
  std::filesystem::path path = folder / safe;
  for (int number = 2; client::rename_to_new(whole.c_str(), path.c_str()) != 0; ++number) {
    if (errno != EEXIST) files::throw_errno("cannot save " + path.string());
    if (has_same_bytes(path, whole)) break;
    path = folder / fmt::format("{} ({}){}", stem, number, extension);
  }
  client::sync_folder("local_file", absolute_folder);
  return path;
}

}  // namespace bida::cli
