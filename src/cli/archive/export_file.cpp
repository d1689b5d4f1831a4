#include "cli/archive/export_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>

#include "cli/command.hpp"
#include "files/rollback.hpp"
#include "protocol/limits.hpp"

namespace bida::cli::archive {
namespace {

constexpr std::size_t export_buffer_bytes = 256 * protocol::kib;
constexpr std::string_view draft_lines = "lines";
constexpr std::string_view draft_files = "files";

const fs::path& require_free(const fs::path& path) {
  if (!path.has_filename()) throw_usage("FILE must name a file, such as chat.jsonl");
  for (const fs::path& name : {path, files_folder_of(path)}) {
    if (exists(symlink_status(name)))
      throw std::runtime_error(name.string() + " exists already; export to another name");
  }
  return path;
}

void rename_to_free(const fs::path& from, const fs::path& to) {
  if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return;
  // NFS lacks that flag.
  if (errno != EINVAL) files::throw_errno("cannot make " + to.string());
  if (exists(symlink_status(to))) throw std::runtime_error(to.string() + " exists already");
  fs::rename(from, to);
}

}  // namespace

ExportFile::ExportFile(const fs::path& path)
    : path_(require_free(path)),
      draft_(path.string() + ".unfinished"),
      file_(files::File::create(draft_.path() / draft_lines)) {}

void ExportFile::write_line(std::string_view json) {
  buffer_ += json;
  buffer_ += '\n';
  if (buffer_.size() >= export_buffer_bytes) flush();
}

void ExportFile::flush() {
  file_.write(written_bytes_, buffer_);
  written_bytes_ += buffer_.size();
  buffer_.clear();
}

void ExportFile::take_back_to(std::uint64_t position) {
  flush();
  resize_file(file_.path(), position);
  written_bytes_ = position;
}

fs::path ExportFile::place_for(const fs::path& path) {
  fs::path place = draft_.path() / draft_files / path;
  for (const fs::path& folder : {draft_.path() / draft_files, place.parent_path()}) {
    if (::mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) files::throw_errno("cannot make " + folder.string());
  }
  return place;
}

void ExportFile::publish() {
  flush();
  file_.sync();
  const fs::path files = draft_.path() / draft_files;
  const fs::path files_name = files_folder_of(path_);
  const bool has_files = exists(files);
  if (has_files) {
    // One call for all of them costs far less than one for each.
    if (::syncfs(file_.descriptor()) != 0) files::throw_errno("cannot write " + files.string());
    rename_to_free(files, files_name);
  }
  files::Rollback take_files_back([&] {
    if (has_files) std::rename(files_name.c_str(), files.c_str());
  });
  rename_to_free(file_.path(), path_);
  take_files_back.keep();
  files::File::open(absolute(path_).parent_path()).sync();
}

}  // namespace bida::cli::archive
