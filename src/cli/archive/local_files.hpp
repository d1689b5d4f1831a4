#pragma once

#include <optional>
#include <string>

#include "cli/archive/format.hpp"
#include "protocol/fields.hpp"

namespace bida::cli::archive {

/// A file on this machine that an import is to upload.
struct LocalFile {
  std::string path;  ///< Within the folder of files, and without links.
  std::string name;
  std::string type;
  std::uint64_t size = 0;

  /// Its fields, without braces.
  [[nodiscard]] std::string fields() const;
  static LocalFile from_json(const Json& json);
};

/// The folder in which an import's files lie. No path leads out of it, by `..` or by a link.
class LocalFiles {
 public:
  /// `folder` is empty if there is none, and need not exist.
  explicit LocalFiles(const fs::path& folder);

  /// Reads `path`, `name?` and `type?`, and refuses a file that cannot be uploaded.
  LocalFile read(protocol::Fields& in, std::uint64_t most_bytes) const;
  [[nodiscard]] fs::path full_path(const LocalFile& file) const { return folder_ / file.path; }

 private:
  /// Fills in the path and the size, or says why not.
  std::optional<std::string> locate(const std::string& path, LocalFile& file) const;

  fs::path folder_;
};

}  // namespace bida::cli::archive
