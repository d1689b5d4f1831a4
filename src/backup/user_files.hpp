// Users' files in a backup. Their bytes are under `files/`, as in a data folder. `files.txt` has a line for each, with
// its id, size and SHA-256. The manifest lists only that, so a backup of millions of files takes no more memory.
#pragma once

#include <optional>

#include "backup/copying.hpp"
#include "backup/manifest.hpp"
#include "blobs/blobs.hpp"
#include "blobs/s3.hpp"
#include "store/source.hpp"

namespace bida::backup {

struct ListedFile {
  std::string id;
  std::uint64_t bytes = 0;
  std::string sha256;
};
using FileVisitor = std::function<void(const ListedFile&)>;

/// Where a command finds users' files that are not in a folder, or is to put them.
struct FilePlace {
  std::optional<blobs::S3Settings> bucket;
  bool left_out = false;  ///< the operator looks after them in another way

  /// Throws one line with the remedy if it has no bucket, or one that refuses.
  [[nodiscard]] std::unique_ptr<blobs::Blobs> open_bucket(std::string_view why_needed) const;
  /// Where the single server on `data` has its files.
  [[nodiscard]] std::unique_ptr<blobs::Blobs> open_for_folder(const fs::path& data) const;
};

/// The uploads that are finished, but for empty ones, which have no bytes to keep.
void for_each_finished_file(store::Source& source, const FileVisitor& visit);
/// Reads a file, and copies it unless `to` is null. Throws blobs::Missing unless it is as listed.
void carry_file(const ListedFile& file, blobs::Blobs& from, blobs::Blobs* to, const std::stop_token& stop);

/// Writes a backup's list, and then copies what it lists.
class FileCollector {
 public:
  explicit FileCollector(fs::path backup) : backup_(std::move(backup)) {}

  void add(const ListedFile& file);
  /// It calls `open_source` only if something was added.
  Manifest::UserFiles copy_all(const std::function<std::unique_ptr<blobs::Blobs>()>& open_source,
                               const std::stop_token& stop);

 private:
  fs::path backup_;
  std::optional<File> list_;
  Manifest::UserFiles totals_;
};

/// Checks each of a backup's files, and copies it unless `to` is null.
void read_user_files(const fs::path& backup, const Manifest& manifest, blobs::Blobs* to, const std::stop_token& stop);

}  // namespace bida::backup
