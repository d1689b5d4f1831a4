#include "files/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "files/rollback.hpp"

namespace bida::files {

File File::open_with(const fs::path& path, int flags) {
  const std::string failure = "cannot open " + path.string();
  return {path, Descriptor(::open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR), failure)};
}

File File::open(const fs::path& path) {
  return open_with(path, O_RDONLY);
}

File File::create(const fs::path& path) {
  return open_with(path, O_WRONLY | O_CREAT | O_EXCL);
}

File File::open_or_create(const fs::path& path) {
  return open_with(path, O_RDWR | O_CREAT);
}

File File::scratch() {
  return {"a file in memory", Descriptor(::memfd_create("bida", MFD_CLOEXEC), "cannot open a file in memory")};
}

File File::temporary() {
  return open_with(fs::temp_directory_path(), O_RDWR | O_TMPFILE);
}

void File::require(bool succeeded, std::string_view action) const {
  if (succeeded) return;
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot " + std::string(action) + " " + path_.string());
}

std::string File::read(std::uint64_t offset, std::size_t bytes) const {
  std::string part(bytes, '\0');
  const ssize_t count = ::pread(descriptor(), part.data(), bytes, static_cast<off_t>(offset));
  require(count >= 0, "read");
  part.resize(static_cast<std::size_t>(count));
  return part;
}

void File::append(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor(), bytes.data(), bytes.size());
    require(count >= 0, "write");
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void File::write(std::uint64_t offset, std::string_view bytes) const {
  require(::lseek(descriptor(), static_cast<off_t>(offset), SEEK_SET) >= 0, "write");
  append(bytes);
}

std::uint64_t File::size() const {
  struct stat status {};
  require(::fstat(descriptor(), &status) == 0, "read");
  return static_cast<std::uint64_t>(status.st_size);
}

void File::sync() const {
  require(::fsync(descriptor()) == 0, "write");
}

bool File::try_lock(Lock lock) const {
  const bool locked = ::flock(descriptor(), (lock == Lock::shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0;
  require(locked || errno == EWOULDBLOCK, "lock");
  return locked;
}

std::string read_file(const fs::path& path) {
  const File file = File::open(path);
  return file.read(0, file_size(path));
}

void write_file(const fs::path& path, std::string_view bytes) {
  const fs::path draft = fs::path(path) += ".new";
  fs::remove(draft);
  Rollback remove_draft([&] { ::unlink(draft.c_str()); });
  const File file = File::create(draft);
  file.append(bytes);
  file.sync();
  fs::rename(draft, path);
  remove_draft.keep();
  File::open(absolute(path).parent_path()).sync();
}

std::uint64_t raise_open_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

}  // namespace bida::files
