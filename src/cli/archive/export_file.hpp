#pragma once

#include <string>

#include "cli/archive/format.hpp"
#include "files/file.hpp"
#include "files/folders.hpp"

namespace bida::cli::archive {

/// An export's file and its folder of files, which only their owner can read. They get their names only when they are
/// whole and on the disk. Until then they lie in a folder beside them, which goes with this object.
class ExportFile {
 public:
  /// Throws if either name is taken.
  explicit ExportFile(const fs::path& path);

  void write_line(std::string_view json);
  /// How many bytes have been written, for take_back_to().
  [[nodiscard]] std::uint64_t position() const { return written_bytes_ + buffer_.size(); }
  void take_back_to(std::uint64_t position);

  /// Where the file goes that the export's lines call `path`. It makes the folders above that.
  fs::path place_for(const fs::path& path);
  void publish();

 private:
  void flush();

  fs::path path_;
  files::TemporaryFolder draft_;
  files::File file_;
  std::string buffer_;
  std::uint64_t written_bytes_ = 0;
};

}  // namespace bida::cli::archive
