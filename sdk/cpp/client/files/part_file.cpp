#include "client/files/part_file.hpp"

#include <fcntl.h>

#include <cstdio>

#include "client/core/sha256.hpp"

namespace bida::client {
namespace {

constexpr std::size_t replay_chunk_bytes = std::size_t{256} * 1024;
constexpr std::size_t part_name_digits = 32;
/// The umask decides, as for any file that a program saves.
constexpr mode_t saved_file_mode = 0666;

Error exists_error(const std::filesystem::path& path) {
  return {"exists", path.string() + " exists already"};
}

}  // namespace

int rename_to_new(const char* from, const char* to) {
#ifdef RENAME_NOREPLACE
  if (const int result = ::renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE); result == 0 || errno == EEXIST)
    return result;
#endif
  if (::link(from, to) != 0) return -1;
  ::unlink(from);
  return 0;
}

PartFile::PartFile(const std::string& file, std::filesystem::path path, bool overwrite)
    : path_(std::move(path)), overwrite_(overwrite) {
  check_path();
  const std::string name = ".bida-" + sha256_of(file + path_.filename().string()).substr(0, part_name_digits) + ".part";
  part_.emplace("local_file", std::filesystem::absolute(path_).parent_path() / name,
                O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK, saved_file_mode);
  // The lock's last holder may have renamed the part since it was opened here.
  const bool is_locked = part_->try_lock();
  const struct stat own = part_->status();
  struct stat named {};
  if (!is_locked || ::lstat(part_->path().c_str(), &named) != 0 || named.st_ino != own.st_ino) {
    throw Exception({"conflict", "another download is saving this file as " + path_.string()});
  }
  if (!S_ISREG(own.st_mode) || own.st_nlink != 1) {
    throw Exception({"local_file", part_->path().string() + " is in the way; delete it"});
  }
}

PartFile::~PartFile() {
  if (size_ == 0 && !is_published_) ::unlink(part_->path().c_str());
}

void PartFile::check_path() const {
  std::error_code ignored;
  const std::filesystem::file_status found = std::filesystem::symlink_status(path_, ignored);
  if (!path_.has_filename() || is_directory(found)) {
    throw Exception({"local_file", "cannot save a file as " + path_.string() + ": that names a folder"});
  }
  if (!is_directory(std::filesystem::absolute(path_).parent_path(), ignored)) {
    throw Exception({"local_file", "cannot save a file as " + path_.string() + ": there is no such folder"});
  }
  if (!exists(found)) return;
  if (!overwrite_) throw Exception(exists_error(path_));
  if (!is_regular_file(found) && !is_symlink(found)) {
    throw Exception({"local_file", "cannot replace " + path_.string() + ": it is not a regular file"});
  }
}

void PartFile::replay(const std::function<void(std::string_view)>& take) {
  size_ = static_cast<std::uint64_t>(part_->status().st_size);
  for (std::uint64_t offset = 0; offset < size_; offset += replay_chunk_bytes)
    take(part_->read(offset, replay_chunk_bytes));
}

void PartFile::append(std::string_view bytes) {
  part_->write(size_, bytes);
  size_ += bytes.size();
}

bool PartFile::start_over() {
  part_->truncate();
  size_ = 0;
  return true;
}

void PartFile::publish() {
  part_->sync();
  const char* from = part_->path().c_str();
  if ((overwrite_ ? std::rename(from, path_.c_str()) : rename_to_new(from, path_.c_str())) != 0) {
    const int cause = errno;
    discard();
    if (cause == EEXIST) throw Exception(exists_error(path_));
    throw Exception({"local_file", "cannot save " + path_.string() + ": " + std::generic_category().message(cause)});
  }
  is_published_ = true;
  sync_folder("local_file", part_->path().parent_path());
}

}  // namespace bida::client
