#include "backup/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "protocol/error.hpp"
#include "protocol/limits.hpp"

namespace bida::backup {
namespace {

/// A copy is synced after each part. A server on the same disk then never finds much ahead of its own next sync.
constexpr std::size_t part_bytes = 4 * protocol::mib;

/// Without a trailing slash, so that parent_path() is the folder above.
fs::path full_path(const fs::path& path) {
  const fs::path full = weakly_canonical(absolute(path));
  return full.has_filename() ? full : full.parent_path();
}

}  // namespace

File::File(fs::path path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {
  require(descriptor_ >= 0, "open");
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::open(const fs::path& path) {
  return {path, ::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
}

File File::create(const fs::path& path) {
  return {path, ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)};
}

File File::scratch() {
  return {"a file in memory", ::memfd_create("bida", MFD_CLOEXEC)};
}

void File::require(bool succeeded, std::string_view action) const {
  if (succeeded) return;
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), fmt::format("cannot {} {}", action, path_.string()));
}

std::string File::read(std::uint64_t offset, std::size_t bytes) const {
  std::string part(bytes, '\0');
  const ssize_t count = ::pread(descriptor_, part.data(), bytes, static_cast<off_t>(offset));
  require(count >= 0, "read");
  part.resize(static_cast<std::size_t>(count));
  return part;
}

void File::append(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    require(count >= 0, "write");
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void File::sync() const {
  require(::fsync(descriptor_) == 0, "write");
}

bool File::try_lock(Lock lock) const {
  const bool locked = ::flock(descriptor_, (lock == Lock::shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0;
  require(locked || errno == EWOULDBLOCK, "lock");
  return locked;
}

std::string File::sha256(const std::stop_token& stop) const {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  protocol::invariant(EVP_DigestInit(hash.get(), EVP_sha256()) == 1, "OpenSSL has SHA-256");
  std::uint64_t offset = 0;
  for (std::string part; !(part = read(offset, part_bytes)).empty(); offset += part.size()) {
    fail_if_stopped(stop);
    EVP_DigestUpdate(hash.get(), part.data(), part.size());
  }
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  EVP_DigestFinal(hash.get(), digest.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

void File::copy_to(const fs::path& target, std::uint64_t bytes, const std::stop_token& stop) const {
  const File copy = create(target);
  for (std::uint64_t offset = 0; offset < bytes;) {
    fail_if_stopped(stop);
    const std::string part = read(offset, std::min<std::uint64_t>(part_bytes, bytes - offset));
    if (part.empty()) throw std::runtime_error(fmt::format("{} is cut short after byte {}", path_.string(), offset));
    copy.append(part);
    copy.sync();
    offset += part.size();
  }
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
  File::open(full_path(path).parent_path()).sync();
}

fs::path make_folders(const fs::path& path) {
  fs::path full = full_path(path);
  if (is_directory(full)) return {};
  fs::path topmost = make_folders(full.parent_path());
  if (::mkdir(full.c_str(), S_IRWXU) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make the folder " + full.string());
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

void fail_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw std::runtime_error("interrupted; nothing was changed");
}

}  // namespace bida::backup
