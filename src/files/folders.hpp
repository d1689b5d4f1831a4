#pragma once

#include <filesystem>

namespace bida::files {

namespace fs = std::filesystem;

/// Makes a folder and those above it durably: one whose name a power cut took away would lose all that is in it.
/// Gives the topmost that it made, or an empty path.
fs::path make_folders(const fs::path& path);
/// Undoes make_folders(), as far as they are empty.
void remove_folders(const fs::path& path, const fs::path& topmost);

/// Whether `path` is `folder` or lies under it. Neither need exist.
bool is_within(const fs::path& path, const fs::path& folder);

/// A new folder, which is removed with all that is in it when this object ends.
class TemporaryFolder {
 public:
  /// Its path is `stem` with a random ending.
  explicit TemporaryFolder(const fs::path& stem);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] fs::path path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace bida::files
