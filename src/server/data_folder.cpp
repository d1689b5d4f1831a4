#include "server/data_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/rand.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <system_error>

#include "server/tokens.hpp"

namespace bida::server {
namespace {

[[noreturn]] void fail_with_errno(const std::string& what, const std::filesystem::path& path) {
  throw std::system_error(errno, std::generic_category(), "cannot " + what + " " + path.string());
}

int open_or_fail(const std::filesystem::path& path, int flags) {
  const int file = ::open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) fail_with_errno("open", path);
  return file;
}

void write_and_sync(const std::filesystem::path& path, int flags, std::string_view bytes) {
  const int file = open_or_fail(path, flags);
  const bool written = bytes.empty() || ::write(file, bytes.data(), bytes.size()) == std::ssize(bytes);
  if (!written || ::fsync(file) != 0 || ::close(file) != 0) fail_with_errno("write", path);
}

void sync_folder(const std::filesystem::path& path) {
  write_and_sync(path, O_RDONLY | O_DIRECTORY, {});
}

/// A folder whose name a power cut took away would lose every commit in it.
void make_folder_durably(const std::filesystem::path& path) {
  if (std::error_code unreachable; is_directory(path, unreachable)) return;
  make_folder_durably(path.parent_path());
  if (::mkdir(path.c_str(), S_IRWXU) != 0 && !is_directory(path)) fail_with_errno("make the data folder", path);
  sync_folder(path.parent_path());
}

}  // namespace

DataFolder::DataFolder(std::filesystem::path path) : path_(std::move(path)) {
  // RocksDB makes its files with the process's mask.
  ::umask(S_IRWXG | S_IRWXO);
  make_folder_durably(absolute(store_path()));
  lock_ = open_or_fail(path_ / "lock", O_RDWR | O_CREAT);
  if (::flock(lock_, LOCK_EX | LOCK_NB) == 0) return;
  ::close(lock_);
  throw std::runtime_error("the data folder " + path_.string() +
                           " is in use by another bida server; stop that one, or choose another --data");
}

DataFolder::~DataFolder() {
  ::close(lock_);
}

std::string DataFolder::make_secret() const {
  if (!exists(path_ / "secret")) {
    std::string secret;
    for (const char byte : random_bytes(min_secret_bytes))
      secret += fmt::format("{:02x}", static_cast<std::uint8_t>(byte));
    write_and_sync(path_ / "secret.new", O_WRONLY | O_CREAT | O_TRUNC, secret);
    std::filesystem::rename(path_ / "secret.new", path_ / "secret");
    sync_folder(path_);
  }
  return read_secret(path_);
}

std::string DataFolder::read_secret(const std::filesystem::path& path) {
  const std::filesystem::path file = path / "secret";
  if (!exists(file)) {
    throw std::runtime_error("there is no secret in " + path.string() +
                             "; start `bida serve` first, name its folder with --data, or set BIDA_SECRET");
  }
  std::string secret = read_file(file);
  secret.erase(secret.find_last_not_of("\r\n") + 1);
  if (secret.size() < min_secret_bytes) {
    throw std::runtime_error(fmt::format("the secret in {} must be {} bytes or more", file.string(), min_secret_bytes));
  }
  return secret;
}

std::string read_file(const std::filesystem::path& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) fail_with_errno("read", path);
  std::string bytes(file_size(path), '\0');
  if (!in.read(bytes.data(), std::ssize(bytes))) fail_with_errno("read", path);
  return bytes;
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(count)) != 1) {
    throw std::runtime_error("the system gives no random numbers");
  }
  return bytes;
}

}  // namespace bida::server
