#include "files/folders.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "files/file.hpp"

namespace bida::files {
namespace {

/// Without a trailing slash, so that parent_path() is the folder above.
fs::path full_path(const fs::path& path) {
  const fs::path full = weakly_canonical(absolute(path));
  return full.has_filename() ? full : full.parent_path();
}

}  // namespace

fs::path make_folders(const fs::path& path) {
  fs::path full = full_path(path);
  if (std::error_code unreachable; is_directory(full, unreachable)) return {};
  fs::path topmost = make_folders(full.parent_path());
  if (::mkdir(full.c_str(), S_IRWXU) != 0) {
    const std::error_code cause(errno, std::generic_category());
    const bool made_meanwhile = cause == std::errc::file_exists && is_directory(full);
    if (!made_meanwhile) throw std::system_error(cause, "cannot make the folder " + full.string());
  }
  File::open(full.parent_path()).sync();
  return topmost.empty() ? full : topmost;
}

void remove_folders(const fs::path& path, const fs::path& topmost) {
  if (topmost.empty()) return;
  fs::path folder = full_path(path);
  while (::rmdir(folder.c_str()) == 0 && folder != topmost) folder = folder.parent_path();
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return *full_path(path).lexically_relative(full_path(folder)).begin() != "..";
}

TemporaryFolder::TemporaryFolder(const fs::path& stem) : path_(stem.string() + "-XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr) throw_errno("cannot make " + path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace bida::files
