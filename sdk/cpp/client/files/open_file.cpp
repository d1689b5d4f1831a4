#include "client/files/open_file.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "bida/result.hpp"

namespace bida::client {
namespace {

/// The app may have signal handlers that interrupt system calls.
template <typename Call>
int uninterrupted(const Call& call) {
  while (true) {
    const auto result = static_cast<int>(call());
    if (result >= 0 || errno != EINTR) return result;
  }
}

/// What one write() is given, so that its result fits an int.
constexpr std::size_t largest_write_bytes = std::size_t{1} << 24U;

}  // namespace

OpenFile::OpenFile(const char* error_code, std::filesystem::path path, int flags, mode_t mode)
    : error_code_(error_code),
      path_(std::move(path)),
      descriptor_(require(uninterrupted([&] { return ::open(path_.c_str(), flags | O_CLOEXEC, mode); }), "open"), "") {}

struct stat OpenFile::status() const {
  struct stat found {};
  require(::fstat(descriptor_.get(), &found), "read");
  return found;
}

std::string OpenFile::read(std::uint64_t offset, std::size_t bytes) const {
  std::string part(bytes, '\0');
  const int count =
      uninterrupted([&] { return ::pread(descriptor_.get(), part.data(), bytes, static_cast<off_t>(offset)); });
  part.resize(static_cast<std::size_t>(require(count, "read")));
  return part;
}

void OpenFile::write(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, largest_write_bytes);
    const int count = uninterrupted(
        [&] { return ::pwrite(descriptor_.get(), part.data(), part.size(), static_cast<off_t>(offset)); });
    const auto written = static_cast<std::size_t>(require(count, "write"));
    bytes.remove_prefix(written);
    offset += written;
  }
}

void OpenFile::truncate() const {
  require(uninterrupted([&] { return ::ftruncate(descriptor_.get(), 0); }), "write");
}

// Some file systems cannot sync a folder, and say so with EINVAL.
void OpenFile::sync() const {
  const int result = uninterrupted([&] { return ::fsync(descriptor_.get()); });
  if (result < 0 && errno != EINVAL) require(result, "write");
}

bool OpenFile::try_lock() const {
  return ::flock(descriptor_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

int OpenFile::require(int result, std::string_view action) const {
  if (result >= 0) return result;
  const std::string cause = std::generic_category().message(errno);
  throw Exception({error_code_, "cannot " + std::string(action) + " " + path_.string() + ": " + cause});
}

void sync_folder(const char* error_code, const std::filesystem::path& folder) {
  OpenFile(error_code, folder, O_RDONLY | O_DIRECTORY).sync();
}

}  // namespace bida::client
